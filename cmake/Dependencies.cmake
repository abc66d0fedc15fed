# Every dependency comes from the system; tools/packages.sh names the Debian packages.
# The headers of imported targets count as system headers, so our warnings stay out of them.

find_package(Threads REQUIRED)              # Threads::Threads
find_package(TBB REQUIRED)                  # TBB::tbb
find_package(hwy REQUIRED)                  # hwy::hwy
find_package(mimalloc REQUIRED)             # mimalloc
find_package(tomlplusplus REQUIRED)         # tomlplusplus::tomlplusplus
find_package(CLI11 REQUIRED)                # CLI11::CLI11
find_package(fmt REQUIRED)                  # fmt::fmt
find_package(nlohmann_json REQUIRED)        # nlohmann_json::nlohmann_json
find_package(spdlog REQUIRED)               # spdlog::spdlog
find_package(prometheus-cpp REQUIRED)       # prometheus-cpp::core
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)  # PkgConfig::httplib
if(THRONG_TESTS)
  find_package(Catch2 2.13 REQUIRED)        # Catch2::Catch2
  find_package(rapidcheck REQUIRED)         # rapidcheck
endif()

# Makes throng_dep::NAME for a package that ships no CMake config. LIBRARY is left out for one
# that is all headers.
function(throng_find_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;LIBRARY" "")
  add_library(throng_dep::${name} INTERFACE IMPORTED GLOBAL)
  find_path(THRONG_${name}_INCLUDE_DIR ${arg_HEADER} REQUIRED)
  target_include_directories(throng_dep::${name} INTERFACE "${THRONG_${name}_INCLUDE_DIR}")
  if(arg_LIBRARY)
    find_library(THRONG_${name}_LIBRARY ${arg_LIBRARY} REQUIRED)
    target_link_libraries(throng_dep::${name} INTERFACE "${THRONG_${name}_LIBRARY}")
  endif()
endfunction()

throng_find_dependency(sodium HEADER sodium.h LIBRARY sodium)
throng_find_dependency(uring HEADER liburing.h LIBRARY uring)
throng_find_dependency(concurrentqueue HEADER concurrentqueue/concurrentqueue.h)
throng_find_dependency(enet HEADER enet/enet.h LIBRARY enet)
