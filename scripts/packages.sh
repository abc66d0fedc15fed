# shellcheck shell=bash disable=SC2034 # ./dev reads the lists.
# The system packages that ./dev needs, by their names in Debian and Ubuntu.

# For the `throng` command. Adding ccache or mold later would make the build start over.
command_packages=(
  g++ cmake ninja-build pkgconf ccache mold
  libtbb-dev libconcurrentqueue-dev libmimalloc-dev liburing-dev libsodium-dev libhwy-dev
  libtomlplusplus-dev libcli11-dev libfmt-dev libspdlog-dev nlohmann-json3-dev libenet-dev
  libcpp-httplib-dev prometheus-cpp-dev libsqlite3-dev libssl-dev libnats-dev
)
# Debian 12's usual Boost is too old.
if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
  command_packages+=(libboost1.81-dev)
else
  command_packages+=(libboost-dev)
fi
[[ $HOSTTYPE != x86_64 ]] || command_packages+=(libipsec-mb-dev)
arena_packages=("${command_packages[@]}" libsdl2-dev libsdl2-ttf-dev fonts-inter)
# For everything, with the tests.
build_packages=(
  "${arena_packages[@]}" catch2 librapidcheck-dev dpkg-dev file git curl openssl nats-server
)
lint_packages=(clang-22 clang-format-22 clang-tidy-22 clang-tools-22 shellcheck jq yamllint)
# llvm has the program that names the functions in a sanitizer's report.
sanitizer_packages=(clang-22 libclang-rt-22-dev llvm-22)
windows_packages=(g++-mingw-w64-x86-64-posix wine wine64)

# Installs those of its arguments that are missing.
need_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    say "there is no apt here. If what follows fails, install your system's equivalents of: $*"
    return
  fi

  local package installed missing=() as_root=()
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "$@" 2>/dev/null) ||
    true
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  # One unreachable source fails the update, though the others may have all that we need.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "${missing[@]}" >&2 ||
    fail "could not install ${missing[*]}; install them by hand and try again"
}

# Ubuntu has Chromium only as a snap, which dpkg knows nothing of.
need_chromium() {
  ! command -v chromium >/dev/null || return 0
  ! grep -qsx ID=ubuntu /etc/os-release ||
    fail "the tests need a browser; run: sudo snap install chromium"
  need_packages chromium
}

# Installs what package-lock.json pins into node_modules, unless it is there.
need_node_modules() {
  # Debian's npm conflicts with a Node.js from elsewhere, which brings its own.
  command -v npm >/dev/null || need_packages nodejs npm
  local stamp=${root:?}/node_modules/.installed-lock
  ! cmp -s "$root/package-lock.json" "$stamp" || return 0
  say "installing the page's linter, type checker and test driver into node_modules"
  (cd "$root" && npm ci --no-audit --no-fund --loglevel=error >&2) ||
    fail "npm ci failed; it needs Node.js 18.18 or later, and the npm registry"
  cp "$root/package-lock.json" "$stamp"
}

# Installs a package of conda-forge's in build/toolchains/NAME, unless it is there.
# need_conda NAME=VERSION
need_conda() {
  local prefix=${root:?}/build/toolchains/${1%%=*}
  [[ ! -f $prefix/.complete ]] || return 0
  command -v micromamba >/dev/null ||
    fail "$1 comes from conda-forge, which needs micromamba; install that, and try again"
  say "installing $1"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "$1" >&2 || fail "micromamba could not install $1"
  touch "$prefix/.complete"
}

# Puts `dotnet` on the PATH.
need_dotnet() {
  need_conda dotnet-sdk=8
  export DOTNET_ROOT=$root/build/toolchains/dotnet-sdk/lib/dotnet
  export PATH=$DOTNET_ROOT:$PATH DOTNET_CLI_HOME=$root/build/toolchains/dotnet-home
  export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
  export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false
  # No server of a build outlives it.
  export MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false
}
