cmake_minimum_required(VERSION 3.25)
project(throng VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Replicates one game world to thousands of players")

option(THRONG_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(THRONG_FUZZ "Build the libFuzzer targets in place of the programs and tests" OFF)
option(THRONG_WERROR "Treat warnings as errors" OFF)
set(THRONG_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")
set(THRONG_FOLDERS "" CACHE STRING "Configure only these folders, such as io;tests/io")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

set(libraries io scheduler relevancy engine host)
set(programs bench cli examples)
set(tests
  tests/io tests/scheduler tests/relevancy tests/engine tests/record tests/tools tests/host
  tests/admin tests/bench tests/cli)

if(THRONG_FOLDERS STREQUAL "all")
  # The linter needs every file's flags, though no one build holds them all.
  set(folders ${libraries} ${programs} ${tests} tests/fuzz)
elseif(THRONG_FOLDERS)
  set(folders ${THRONG_FOLDERS})
elseif(THRONG_FUZZ)
  set(folders ${libraries} tests/fuzz)
elseif(THRONG_TESTS)
  set(folders ${libraries} ${programs} ${tests})
else()
  set(folders ${libraries} ${programs})
endif()

if(THRONG_TESTS AND NOT THRONG_FUZZ)
  enable_testing()
  add_subdirectory(tests/support)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
foreach(folder capi examples/c examples/arena tests/play tests/capi tests/package tests/arena)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt AND THRONG_TESTS AND NOT THRONG_FUZZ)
    add_subdirectory(${folder})
  endif()
endforeach()
