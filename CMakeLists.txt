cmake_minimum_required(VERSION 3.25)
project(throng VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Replicates one game world to thousands of players")

include(CMakeDependentOption)
option(THRONG_CLIENT_ONLY "Build only the client and its C API, which need libsodium alone" OFF)
option(THRONG_FUZZ "Build the libFuzzer targets in place of the programs and tests" OFF)
cmake_dependent_option(THRONG_PROGRAMS "Build the throng command and the examples"
  ${PROJECT_IS_TOP_LEVEL} "NOT THRONG_CLIENT_ONLY;NOT THRONG_FUZZ" OFF)
cmake_dependent_option(THRONG_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} THRONG_PROGRAMS OFF)
cmake_dependent_option(THRONG_INSTALL "Make the rules that install and package Throng"
  ${PROJECT_IS_TOP_LEVEL} "NOT THRONG_FOLDERS;NOT THRONG_FUZZ" OFF)
option(THRONG_UNITY "Compile each folder as one unit, which is several times quicker" ON)
option(THRONG_WERROR "Treat warnings as errors" OFF)
set(THRONG_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")
set(THRONG_FOLDERS "" CACHE STRING "Configure only these folders, such as io;tests/io")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

set(libraries io scheduler relevancy engine host bindings/c)
set(programs bench tools cli examples examples/c examples/arena examples/outpost)
set(tests
  tests/base tests/io tests/scheduler tests/relevancy tests/engine tests/host tests/bindings
  tests/bench tests/cli tests/tools tests/package tests/examples tests/fuzz)

if(THRONG_FOLDERS STREQUAL "all")
  # The linter needs every file's flags, though no one build holds them all.
  set(folders ${libraries} ${programs} ${tests})
elseif(THRONG_FOLDERS)
  set(folders ${THRONG_FOLDERS})
elseif(EMSCRIPTEN)
  set(folders io engine bindings/c bindings/js)
elseif(THRONG_CLIENT_ONLY)
  set(folders io engine bindings/c)
elseif(THRONG_FUZZ)
  set(folders io scheduler relevancy engine tests/fuzz)
elseif(THRONG_TESTS)
  set(folders ${libraries} ${programs} ${tests})
elseif(THRONG_PROGRAMS)
  set(folders ${libraries} ${programs})
else()
  set(folders ${libraries})
endif()

if(NOT PROJECT_IS_TOP_LEVEL AND NOT THRONG_INSTALL AND NOT THRONG_PROGRAMS)
  # A game compiles only the libraries that it links.
  set(on_demand EXCLUDE_FROM_ALL)
else()
  set(on_demand "")
endif()
if(THRONG_TESTS AND THRONG_INSTALL AND NOT THRONG_SANITIZE)
  # A test that requires the fixture throng_installed finds this build installed here.
  set(THRONG_TEST_PREFIX "${PROJECT_BINARY_DIR}/tests/package/moved")
endif()
if(THRONG_TESTS)
  enable_testing()
  include(tests/support/extract_examples.cmake)
  add_subdirectory(tests/support)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder} ${on_demand})
endforeach()
if(THRONG_INSTALL)
  include(cmake/Install.cmake)
endif()
