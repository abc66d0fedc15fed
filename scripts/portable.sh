#!/usr/bin/env bash
# Checks that those of the given files that a client may be built from hold nothing that only GCC,
# Clang or POSIX has, outside a conditional on the compiler or the system, and nothing that macOS
# lacks, outside `#ifdef __linux__`. Run it from the root. It finds the usual slips, and proves
# nothing.
set -euo pipefail

# The public headers, the sources of the client's targets, and all that those include.
portable_files() {
  local found before=
  found=$({
    find include bindings/c engine/{wire,schema,link,protocol,client} io \
      \( -name '*.h' -o -name '*.[ch]pp' \) ! -path 'bindings/c/server*' ! -path 'io/*.hpp' \
      ! -path 'io/websocket/*' |
      grep -vxFf <(server_sources)
  } | sort -u)
  while [[ $found != "$before" ]]; do
    before=$found
    found=$({
      echo "$found"
      xargs sed -nE 's/^#include "(.*)".*/\1/p' <<<"$found"
    } | sort -u)
  done
  echo "$found"
}

# The files in those folders that only a server is built from.
server_sources() {
  echo engine/link/crypto/fastest_aes_gcm.cpp
  sed -n '/^throng_library(throng_io_server$/,/)/p' io/CMakeLists.txt |
    grep -oE '[a-z_/]+\.cpp' | sed 's|^|io/|'
}

files=$(portable_files)
if [[ $files != *engine/client/client.cpp* || $files != *io/clock.cpp* ]]; then
  echo "scripts/portable.sh no longer finds the sources of throng_client and throng_io"
  exit 1
fi
mapfile -t asked < <(printf '%s\n' "$@" | grep -xF "$files")
((${#asked[@]} > 0)) || exit 0

linux_headers='linux/[a-z_/]+|sys/(epoll|eventfd|timerfd|signalfd|inotify|prctl|sysinfo|sendfile)'
linux_headers+='|endian|byteswap|malloc|features|liburing'
linux_names=(
  'SOCK_(NONBLOCK|CLOEXEC)' 'MSG_(NOSIGNAL|MORE|ERRQUEUE|CONFIRM|ZEROCOPY|WAITFORONE)'
  'SO_(TIMESTAMPNS|TIMESTAMPING|RXQ_OVFL|(RCV|SND)BUFFORCE|BINDTODEVICE|BUSY_POLL|MARK|PRIORITY)'
  'SCM_TIMESTAMP(NS|ING)' 'SOL_(IP|IPV6|UDP|TCP)' 'UDP_(SEGMENT|GRO|CORK)' 'POLLRDHUP'
  'IP(V6)?_(MTU|MTU_DISCOVER|RECVERR|PMTUDISC_[A-Z]+)' 's6_addr(16|32)'
  '(recv|send)mmsg|mmsghdr|accept4|pipe2|dup3|ppoll|getaddrinfo_a'
  '(epoll|timerfd|inotify|io_uring)_[a-z0-9_]+|eventfd|signalfd|memfd_create|mremap'
  'prctl|gettid|getrandom|getauxval|secure_getenv|explicit_bzero|memrchr|memalign'
  'sched_(getcpu|[gs]etaffinity)|pthread_[gs]etaffinity_np|cpu_set_t|pthread_condattr_setclock'
  'clock_nanosleep|CLOCK_(BOOTTIME|[A-Z]+_COARSE)|RUSAGE_THREAD'
  'MADV_(NO)?HUGEPAGE|MAP_(POPULATE|HUGETLB)'
)

status=0
awk -v headers="<($linux_headers)[.]h>|\"/(proc|sys)/" \
  -v names="[^A-Za-z0-9_]($(IFS='|' && echo "${linux_names[*]}"))[^A-Za-z0-9_]" '
  FNR == 1 { depth = 0; excused = 0 }
  { sub(/\/\/.*/, "") }
  /^ *# *if/ { depth++; if (!excused && /^ *# *ifdef __linux__/) excused = depth }
  /^ *# *(el|endif)/ && excused == depth { excused = 0 }
  /^ *# *endif/ { depth-- }
  !excused && ($0 ~ headers || " " $0 " " ~ names) {
    print FILENAME ":" FNR ": not portable: macOS lacks it; put it under #ifdef __linux__"
    status = 1
  }
  END { exit status }
' "${asked[@]}" || status=1

awk '
  FILENAME ~ /\/posix\.[ch]pp$/ { next }  # Windows has a file of its own in their place.
  function refuse(why) { print FILENAME ":" FNR ": not portable: " why; status = 1 }
  FNR == 1 { depth = 0; excused = 0 }
  { sub(/\/\/.*/, "") }
  /^ *# *if/ { depth++ }
  /^ *# *if/ && !excused && /_WIN32|_MSC_VER|__(GNUC|clang|linux)__/ { excused = depth }
  /^ *# *endif/ { if (excused == depth) excused = 0; depth--; next }
  excused { next }
  /^ *# *include *<.*\.h>/ && !/<(throng\/|sodium|std(int|def)\.h)/ { refuse("a system header") }
  /^ *# *include *<(bits|ext)\// { refuse("a header of libstdc++") }
  /^ *# *pragma/ && !/once/ { refuse("a pragma") }
  {
    gsub(/"([^"\\]|\\.)*"/, "")
    gsub(/__(func|FILE|LINE|VA_ARGS)__|__cplusplus/, "")
    $0 = " " $0 " "
  }
  /[^A-Za-z0-9_](__[A-Za-z]|(gnu|clang)::|(asm|typeof|alloca|ssize_t|M_PI)[^A-Za-z0-9_])/ {
    refuse("an extension")
  }
  /[^A-Za-z0-9_](long|[0-9]+[uU]?[lL])[^A-Za-z0-9_]/ && FILENAME != "io/udp/windows.cpp" {
    refuse("long has 32 bits on Windows")
  }
  FILENAME ~ /^include/ && /[^A-Za-z0-9_]((near|far|small|interface)[^A-Za-z0-9_]|m(in|ax)\()/ {
    refuse("a game may include <windows.h> first, which has a macro of that name")
  }
  END { exit status }
' "${asked[@]}" || status=1
exit "$status"
