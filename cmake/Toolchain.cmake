# Language, warnings, sanitizers, compiler cache and linker, for this directory and those below.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug or Checked" FORCE)
endif()
# For the sanitizers: every assertion is on, and it is quick both to build and to run.
set(CMAKE_C_FLAGS_CHECKED "-O1 -g1")
set(CMAKE_CXX_FLAGS_CHECKED "-O1 -g1 -D_GLIBCXX_ASSERTIONS")

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  return()
endif()

add_compile_options(
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wcast-qual -Wformat=2 -Wundef
  -Wimplicit-fallthrough
  "$<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast;-Wnon-virtual-dtor;-Woverloaded-virtual>"
  # Designated initializers leave out the fields that keep their defaults.
  -Wno-missing-field-initializers
  "$<$<BOOL:${THRONG_WERROR}>:-Werror>"
  "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Position-independent code may otherwise not inline one exported function into another.
  add_compile_options(-fno-semantic-interposition)
  if(THRONG_UNITY)
    # GCC takes a source that a unit includes for a header, which others could include too.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
  endif()
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 sees overlapping copies in "literal" + std::string.
    add_compile_options(-Wno-restrict)
  endif()
endif()

if(THRONG_SANITIZE)
  add_compile_options(
    -fsanitize=${THRONG_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${THRONG_SANITIZE})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # Instrumentation makes these fire inside the standard library. The release build has them.
    add_compile_options(
      -Wno-maybe-uninitialized -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
  endif()
endif()
if(THRONG_SANITIZE MATCHES "thread")
  add_compile_definitions(THRONG_THREAD_SANITIZER)
  # Its operator new would clash with those of the tests that count or refuse allocations.
  add_link_options($<$<LINK_LANG_AND_ID:CXX,Clang>:-fno-sanitize-link-c++-runtime>)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

find_program(THRONG_CCACHE ccache)
if(THRONG_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With relative paths in the hash, a clone in another directory finds the same entries.
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CMAKE_COMMAND}" -E env
    "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 "${THRONG_CCACHE}")
endif()

if(WIN32 OR EMSCRIPTEN)
  return()
endif()
include(CheckLinkerFlag)
foreach(linker mold lld)
  check_linker_flag(CXX -fuse-ld=${linker} THRONG_HAS_${linker})
  if(THRONG_HAS_${linker})
    add_link_options(-fuse-ld=${linker})
    break()
  endif()
endforeach()
