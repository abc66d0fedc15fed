# Finds what the libraries link. The build reads this file, and so does find_package(throng).

# Makes throng_dep::NAME for a package that ships no CMake config, if it is there. LIBRARY is left
# out for one that is all headers. FOLDERS are where, below an include path, the header may be.
# REQUIRED makes the package's absence an error.
function(throng_find_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "REQUIRED" "HEADER" "LIBRARY;FOLDERS")
  set(required "")
  if(arg_REQUIRED)
    set(required REQUIRED)
  endif()
  if(NOT EXISTS "${THRONG_${name}_INCLUDE_DIR}/${arg_HEADER}")
    unset(THRONG_${name}_INCLUDE_DIR CACHE)  # An upgrade may have moved the header.
  endif()
  find_path(THRONG_${name}_INCLUDE_DIR ${arg_HEADER} PATH_SUFFIXES ${arg_FOLDERS} ${required})
  if(arg_LIBRARY)
    find_library(THRONG_${name}_LIBRARY NAMES ${arg_LIBRARY} ${required})
  endif()
  if(TARGET throng_dep::${name} OR NOT THRONG_${name}_INCLUDE_DIR
      OR (arg_LIBRARY AND NOT THRONG_${name}_LIBRARY))
    return()
  endif()
  add_library(throng_dep::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(throng_dep::${name} INTERFACE "${THRONG_${name}_INCLUDE_DIR}")
  if(arg_LIBRARY)
    target_link_libraries(throng_dep::${name} INTERFACE "${THRONG_${name}_LIBRARY}")
  endif()
endfunction()

# Makes throng_dep::httplib, if cpp-httplib is there, compiled or all headers. Its CMake build
# installs a CMake config, and its Meson build, which Debian uses, installs a .pc file.
function(throng_find_httplib how)
  if(TARGET throng_dep::httplib)
    return()
  endif()
  find_package(httplib CONFIG QUIET)
  set(found httplib::httplib)
  if(NOT TARGET ${found})
    find_package(PkgConfig ${how})
    if(PKG_CONFIG_FOUND)
      pkg_check_modules(throng_httplib ${how} IMPORTED_TARGET cpp-httplib)
    endif()
    set(found PkgConfig::throng_httplib)
  endif()
  if(TARGET ${found})
    add_library(throng_dep::httplib INTERFACE IMPORTED)
    target_link_libraries(throng_dep::httplib INTERFACE ${found})
  endif()
endfunction()

# Looks for what one component links beyond those below it, and names the targets that it needs in
# throng_COMPONENT_links. `how` is REQUIRED or QUIET.
macro(throng_find_links component how)
  if("${component}" STREQUAL "client")
    find_package(Threads ${how})
    throng_find_dependency(sodium ${how} HEADER sodium.h LIBRARY sodium libsodium)
    set(throng_client_links Threads::Threads throng_dep::sodium)
  elseif("${component}" STREQUAL "server")
    find_package(TBB ${how})
    find_package(hwy ${how})
    throng_find_dependency(uring ${how} HEADER liburing.h LIBRARY uring)
    set(throng_server_links TBB::tbb hwy::hwy throng_dep::uring)
    if(throng_has_ipsec_mb)
      throng_find_dependency(ipsec_mb ${how} HEADER intel-ipsec-mb.h LIBRARY IPSec_MB)
      list(APPEND throng_server_links throng_dep::ipsec_mb)
    endif()
  elseif("${component}" STREQUAL "host")
    find_package(tomlplusplus ${how})
    find_package(fmt ${how})
    find_package(spdlog ${how})
    # Only the core is used. The package's CMake config would also demand CivetWeb, curl and zlib.
    throng_find_dependency(prometheus ${how}
      HEADER prometheus/text_serializer.h LIBRARY prometheus-cpp-core)
    throng_find_httplib(${how})
    find_package(SQLite3 ${how})
    set(throng_host_links
      tomlplusplus::tomlplusplus fmt::fmt spdlog::spdlog throng_dep::prometheus throng_dep::httplib
      SQLite::SQLite3)
  elseif("${component}" STREQUAL "websocket")
    find_package(OpenSSL ${how})
    set(throng_websocket_links OpenSSL::SSL)
  elseif("${component}" STREQUAL "cluster")
    throng_find_dependency(nats ${how} HEADER nats/nats.h LIBRARY nats)
    set(throng_cluster_links throng_dep::nats)
  endif()
endmacro()
