#!/usr/bin/env bash
# Builds the npm package in build/web/package, and packs it as build/web/throng-VERSION.tgz.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/common.sh
source "$root/scripts/common.sh"
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

dir=$root/build/web
sodium=$dir/libsodium

# From the system's own mirrors, with lists of ours, so that its apt is left as it is.
fetch_sodium() {
  [[ ! -d $sodium/src ]] || return 0
  command -v apt-get >/dev/null || fail "unpack libsodium's source as ${sodium#"$root"/}"
  say "fetching libsodium's source"
  local apt=$dir/apt
  mkdir -p "$apt/lists/partial"
  # shellcheck disable=SC2016 # apt fills these in.
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Identifier: Packages' 'Component: main' "Codename: $(. /etc/os-release && echo "$VERSION_CODENAME")" |
    sort -u >"$apt/sources.list"
  local options=(-qq -o "Dir::Etc::sourcelist=$apt/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$apt/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
  apt-get "${options[@]}" update >&2 || true
  (cd "$apt" && apt-get "${options[@]}" source libsodium >&2) ||
    fail "could not fetch it; unpack libsodium's source as ${sodium#"$root"/}"
  mv "$apt"/libsodium-*/ "$sodium"
}

build_module() {
  local tools=(micromamba run --prefix "$root/build/toolchains/emscripten")
  if [[ ! -f $dir/cmake/build.ninja ]]; then
    say "configuring build/web"
    "${tools[@]}" emcmake cmake -S "$root" -B "$dir/cmake" -G Ninja --log-level=WARNING \
      -DCMAKE_BUILD_TYPE=MinSizeRel -DCMAKE_CXX_FLAGS=-fwasm-exceptions -DTHRONG_CLIENT_ONLY=ON \
      -DTHRONG_INSTALL=OFF -DTHRONG_WERROR=ON "-DTHRONG_SODIUM_SOURCE=$sodium" >&2
  fi
  "${tools[@]}" cmake --build "$dir/cmake" --parallel "$jobs" --target throng_wasm >&2
}

pack() {
  local package=$dir/package
  rm -rf "$package" "$dir"/*.tgz
  mkdir -p "$package"
  cp -r "$root"/bindings/js/{package.json,src} "$root/LICENSE" "$package"
  cp "$sodium/LICENSE" "$package/LICENSE.libsodium"
  cp "$root/docs/javascript.md" "$package/README.md"
  cp "$dir/cmake/bindings/js/throng.wasm" "$package/src"
  "$root/node_modules/.bin/tsc" --project "$root/bindings/js" --noEmit false --declaration \
    --emitDeclarationOnly --outDir "$package/src" >&2
  (cd "$package" && npm pack --silent --pack-destination "$dir" >&2)
}

need_packages cmake ninja-build dpkg-dev
need_node_modules
need_conda emscripten=4.0.9
mkdir -p "$dir"
fetch_sodium
build_module
pack
