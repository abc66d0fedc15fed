#!/usr/bin/env bash
# Packs the C# binding in build/dotnet, as a .nupkg and as a Unity package. The libraries and the
# programs must be built. The Windows client goes in if build/windows has it.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/common.sh
source "$root/scripts/common.sh"
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

dir=$root/build/dotnet
library=$root/build/release/bindings/c/libthrong_c.so
windows=$root/build/windows/bin

# copy_libraries LINUX_FOLDER WINDOWS_FOLDER
copy_libraries() {
  mkdir -p "$1"
  strip -o "$1/libthrong_c.so" "$library"
  if [[ -f $windows/throng_c.dll ]]; then
    mkdir -p "$2"
    cp "$windows"/{throng_c,libsodium}.dll "$2"
  fi
}

pack_nuget() {
  local project=$dir/project
  cp -r "$root/bindings/csharp" "$project"
  cp "$root/docs/csharp.md" "$project/README.md"
  echo '<configuration><packageSources><clear /></packageSources></configuration>' \
    >"$dir/nuget.config"
  copy_libraries "$project"/runtimes/{"linux-$(sed 's/x86_64/x64/;s/aarch/arm/' <<<"$HOSTTYPE")",win-x64}/native
  dotnet pack "$project" --nologo --verbosity quiet --output "$dir" >&2
}

# Unity ignores a file of a package that has no .meta. Each id follows from the path, and so lasts.
pack_unity() {
  local package=$dir/package path
  mkdir -p "$package"
  cp -r "$root"/bindings/csharp/{Runtime,Samples~,package.json} "$package"
  cp "$root/docs/csharp.md" "$package/README.md"
  cp "$root/LICENSE" "$package/LICENSE.md"
  "$root/build/release/examples/outpost/outpost" --print-schema |
    "$root/build/release/throng" schema /dev/stdin --to csharp >"$package/Samples~/Outpost/Outpost.cs"
  copy_libraries "$package"/Plugins/{Linux,Windows}/x86_64
  (cd "$package" && find . -mindepth 1 ! -name 'Samples~' | sort) | while read -r path; do
    printf 'fileFormatVersion: 2\nguid: %s\n' "$(md5sum <<<"throng/$path" | cut -c-32)" \
      >"$package/$path.meta"
  done
  tar -czf "$dir/throng-unity.tgz" -C "$dir" package
}

need_dotnet
rm -rf "$dir"
mkdir -p "$dir"
pack_nuget
pack_unity
