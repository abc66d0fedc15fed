# Every dependency comes from the system; scripts/packages.sh names the Debian packages.
# The headers of imported targets count as system headers, so our warnings stay out of them.

include("${CMAKE_CURRENT_LIST_DIR}/LinkDependencies.cmake")

if(EMSCRIPTEN)
  # bindings/js compiles libsodium. A page can have no threads without special headers.
  set(folder "${THRONG_SODIUM_SOURCE}/src/libsodium/include")
  file(STRINGS "${THRONG_SODIUM_SOURCE}/configure.ac" line REGEX "^SODIUM_LIBRARY_VERSION_MAJOR=")
  string(REGEX MATCH "[0-9]+" SODIUM_LIBRARY_VERSION_MAJOR "${line}")
  configure_file("${folder}/sodium/version.h.in" sodium/sodium/version.h)
  add_library(throng_dep::sodium INTERFACE IMPORTED GLOBAL)
  target_include_directories(throng_dep::sodium
    INTERFACE "${folder}" "${folder}/sodium" "${PROJECT_BINARY_DIR}/sodium")
  add_library(Threads::Threads INTERFACE IMPORTED GLOBAL)
else()
  throng_find_links(client REQUIRED)
endif()
if(NOT THRONG_CLIENT_ONLY)
  option(THRONG_IPSEC_MB "Encrypt the server's packets with intel-ipsec-mb, if it is there" ON)
  set(throng_has_ipsec_mb OFF)
  if(THRONG_IPSEC_MB)
    throng_find_dependency(ipsec_mb HEADER intel-ipsec-mb.h LIBRARY IPSec_MB)
    if(TARGET throng_dep::ipsec_mb)
      set(throng_has_ipsec_mb ON)
    endif()
  endif()
  throng_find_links(server REQUIRED)
  throng_find_links(host REQUIRED)
  # All headers, so a game that links an installed Throng does without them.
  find_package(nlohmann_json REQUIRED)      # nlohmann_json::nlohmann_json
  throng_find_dependency(concurrentqueue REQUIRED HEADER concurrentqueue.h
    FOLDERS concurrentqueue/moodycamel concurrentqueue moodycamel)
  # The programs need these two. A game that builds only the libraries has each if its packages
  # are there.
  set(how QUIET)
  if(THRONG_PROGRAMS)
    set(how REQUIRED)
  endif()
  find_package(Boost 1.81 CONFIG ${how})    # Boost::headers
  throng_find_links(websocket ${how})
  if(TARGET Boost::headers AND TARGET OpenSSL::SSL)
    set(throng_has_websocket ON)
  endif()
  throng_find_links(cluster ${how})
  if(TARGET throng_dep::nats)
    set(throng_has_cluster ON)
  endif()
endif()
if(THRONG_PROGRAMS)
  find_package(mimalloc REQUIRED)           # mimalloc
  find_package(CLI11 REQUIRED)              # CLI11::CLI11
  throng_find_dependency(enet REQUIRED HEADER enet/enet.h LIBRARY enet)
endif()
if(THRONG_TESTS)
  # Version 2.13 or 3. Asking for either would refuse the other.
  find_package(Catch2 REQUIRED)             # Catch2::Catch2
  find_package(rapidcheck REQUIRED)         # rapidcheck
endif()
