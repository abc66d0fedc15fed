#!/usr/bin/env bash
# Builds and runs Throng with other systems, compilers and libraries than this machine's.
# docs/installing.md says what each check shows.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/common.sh
source "$root/scripts/common.sh"
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

all_checks=(clang14 macos debian13 conda-gcc conda-clang)
# Downloaded systems and compilers are shared by every checkout. Builds are each checkout's own.
downloads=${THRONG_PORTABILITY_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/throng/portability}
downloads=$(realpath --canonicalize-missing -- "$downloads")
builds=$root/build/portability

conda_libraries=(
  cmake ninja tbb-devel libhwy liburing libsodium tomlplusplus fmt prometheus-cpp cpp-httplib sqlite libboost-devel openssl
  nlohmann_json cli11 mimalloc
  # Without a lower bound, the solver pairs the newest fmt with a spdlog that brings an old copy.
  'spdlog>=1.14'
)

# Runs hello and a short benchmark from the build folder DIR, and checks what they print.
# check_programs DIR [COMMAND THAT RUNS THEM...]
check_programs() {
  local dir=$1 players=50 output
  shift
  output=$("$@" timeout 120 "$dir/examples/hello") || fail "hello failed: $output"
  [[ $output == *$'step 10: x = 10\ndisconnected: arrived'* ]] || fail "hello printed: $output"

  # With --stepped, a slow build or a busy machine changes only how long the run takes.
  output=$("$@" timeout 600 "$dir/throng" bench --players "$players" --seconds 2 --threads 2 \
    --stepped --json) || fail "throng bench failed: $output"
  jq --exit-status --raw-output --argjson players "$players" '
    select(.joined == $players and .updates > 0 and .echoes > 0
      and .disconnects == 0 and .echo_errors == 0 and .wrong_replicas == 0)
    | "\(.joined) bots got \(.updates) updates, and every replica is right"' <<<"$output" >&2 ||
    fail "throng bench reported: $output"
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Runs a command as root. Its mounts are hidden from the machine, and they and its processes end
# when it does.
isolated() {
  as_root unshare --mount --propagation private --pid --fork --kill-child --mount-proc "$@"
}

# Runs a command in Debian 13, where the checkout is /src and only /src/build can be written.
in_debian13() {
  # shellcheck disable=SC2016 # The inner shell expands them.
  isolated bash -euc '
    system=$1 source=$2 build=$3
    shift 3
    mount -t proc proc "$system/proc"
    mount --rbind /dev "$system/dev"
    mount --bind -o ro /sys "$system/sys"
    mount --bind -o ro "$source" "$system/src"
    mount --bind "$build" "$system/src/build"
    exec chroot "$system" "$@"' - "$downloads/debian13" "$root" "$builds/debian13" \
    env --ignore-environment --chdir=/src HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 \
    "THRONG_JOBS=$jobs" ${http_proxy:+"http_proxy=$http_proxy"} "$@"
}

make_debian13() {
  local system=$downloads/debian13 mirror
  if [[ ! -f $system/.complete ]]; then
    need_packages debootstrap debian-archive-keyring
    # Where apt has no mirror of Debian, debootstrap takes its own default.
    # shellcheck disable=SC2016 # These are apt's fields.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    say "installing Debian 13 in $system"
    as_root rm -rf --one-file-system "$system"
    isolated debootstrap --variant=minbase trixie "$system" ${mirror:+"$mirror"} >&2
    # The packages that are installed there must start no daemon.
    printf '#!/bin/sh\nexit 101\n' | as_root tee "$system/usr/sbin/policy-rc.d" >/dev/null
    as_root chmod +x "$system/usr/sbin/policy-rc.d"
    as_root mkdir "$system/src"
    as_root touch "$system/.complete"
  fi
  as_root cp --remove-destination /etc/resolv.conf /etc/hosts "$system/etc"
}

check_debian13() {
  make_debian13
  mkdir -p "$builds/debian13"
  # As a new user would: ./dev installs the packages, configures and builds.
  in_debian13 ./dev run --version >&2
  in_debian13 cmake --build build/release --parallel "$jobs" --target hello >&2
  check_programs build/release in_debian13
}

# Makes an environment of conda-forge's newest PACKAGES, unless one with that list is there.
# make_conda NAME PACKAGES...
make_conda() {
  local prefix=$downloads/$1
  shift
  [[ ! -f $prefix/.packages || $(<"$prefix/.packages") != "$*" ]] || return 0
  command -v micromamba >/dev/null || fail "this check needs micromamba on the PATH"
  say "installing $* in $prefix"
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
    "$@" >&2
  echo "$*" >"$prefix/.packages"
}

# conda-forge has neither ENet nor concurrentqueue. This links the machine's into the prefix DIR,
# which shows the compiler none of the machine's other headers.
# borrow_libraries DIR
borrow_libraries() {
  need_packages libenet-dev libconcurrentqueue-dev
  mkdir -p "$1/include" "$1/lib"
  ln -sf /usr/include/enet /usr/include/concurrentqueue "$1/include"
  ln -sf /usr/lib/"$(uname -m)"-*/libenet.so* "$1/lib"
}

# check_conda NAME C_COMPILER C++_COMPILER COMPILER_PACKAGES...
check_conda() {
  local prefix=$downloads/$1 dir=$builds/$1 c=$2 cxx=$3
  make_conda "$1" "${@:4}" "${conda_libraries[@]}"
  borrow_libraries "$dir/borrowed"
  local PATH=$prefix/bin:$PATH
  say "$("$cxx" --version | sed -n 1p)"
  # Unoptimised, which is quick to compile and keeps the assertions. With Clang it goes file by
  # file, which finds a missing #include that CI's larger units hide.
  local unity=ON
  [[ $c != clang ]] || unity=OFF
  cmake -S "$root" -B "$dir" -G Ninja --log-level=WARNING -DTHRONG_TESTS=OFF \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 "-DTHRONG_UNITY=$unity" \
    "-DCMAKE_C_COMPILER=$prefix/bin/$c" "-DCMAKE_CXX_COMPILER=$prefix/bin/$cxx" \
    "-DCMAKE_PREFIX_PATH=$prefix;$dir/borrowed" "-DCMAKE_IGNORE_PREFIX_PATH=/;/usr;/usr/local" >&2
  cmake --build "$dir" --parallel "$jobs" --target throng hello -- -k 0 >&2
  check_programs "$dir"
}

# Clang 14 is Debian 12's own. It need not build the libraries, but a game's code that it compiles
# includes their headers.
check_clang14() {
  local all=$builds/all_headers.cpp file
  need_packages clang-14
  (cd "$root/include" && find throng -type f -printf '#include <%p>\n' | sort) >"$all"
  for file in "$all" "$root"/tests/package/every_template.cpp "$root"/examples/hello/*.cpp \
    "$root"/examples/hosted/*.cpp "$root"/examples/arena/player.cpp; do
    clang++-14 -std=c++20 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I "$root/include" "$file"
  done
}

# Zig brings Clang, libc++ and the headers of macOS's C library, so it compiles the client as a Mac
# would. There is no libsodium for macOS here, so nothing is linked.
check_macos() {
  local prefix=$downloads/macos dir=$builds/macos file files
  make_conda macos zig libsodium
  need_packages "${command_packages[@]}"
  # This build is configured only to learn which files a client has.
  cmake -S "$root" -B "$dir" -G Ninja --log-level=WARNING -DTHRONG_CLIENT_ONLY=ON \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON >&2
  files=$(jq --exit-status --raw-output '.[].file' "$dir/compile_commands.json")
  mkdir -p "$dir/include"
  ln -sf "$prefix"/include/sodium* "$dir/include"
  export ZIG_GLOBAL_CACHE_DIR=$dir/cache ZIG_LOCAL_CACHE_DIR=$dir/cache
  while read -r file; do
    start_job "$prefix/bin/zig" c++ -target aarch64-macos.13.0 -std=c++20 -O0 -g0 -Wall -Wextra \
      -Wno-missing-field-initializers -fno-sanitize=all '-DTHRONG_VERSION=""' \
      -I "$root/include" -I "$root" -isystem "$dir/include" \
      -c "$file" -o "$dir/${file//\//_}.o"
  done <<<"$files"$'\n'"$root/tests/package/every_template.cpp"
  finish_jobs || fail "the client does not compile for macOS"
}

run_check() {
  case $1 in
    clang14) check_clang14 ;;
    macos) check_macos ;;
    debian13) check_debian13 ;;
    conda-gcc) check_conda conda-gcc gcc g++ gcc gxx ;;
    conda-clang) check_conda conda-clang clang clang++ clang clangxx ;;
  esac
}

(($# > 0)) || set -- "${all_checks[@]}"
for check in "$@"; do
  [[ " ${all_checks[*]} " == *" $check "* && $check != *' '* ]] ||
    misuse "no check \"$check\"; choose from ${all_checks[*]}"
done
need_packages jq
mkdir -p "$downloads" "$builds"
for check in "$@"; do
  say "checking $check"
  SECONDS=0
  run_check "$check"
  say "$check passed in $SECONDS s"
done
