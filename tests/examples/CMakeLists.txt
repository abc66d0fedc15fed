set(name "a game on a Host answers --help")
add_test(NAME "${name}" COMMAND hosted --set server.threads=1 --help)
set_tests_properties("${name}" PROPERTIES TIMEOUT 60 LABELS host_tests
  PASS_REGULAR_EXPRESSION "--config FILE.*server.tick_rate")

throng_test(outpost_tests SOURCES outpost_cluster_test.cpp outpost_test.cpp LINKS outpost_game
  DEFINES "THRONG_ZONES=\"${PROJECT_SOURCE_DIR}/examples/outpost/two-zones.toml\"")

if(NOT TARGET arena)
  return()
endif()

throng_test(arena_tests SOURCES arena_test.cpp LINKS arena_game)

set(name "the arena starts with its bots, draws and ends")
add_test(NAME "${name}" COMMAND arena --bots 20 --frames 20 --listen 127.0.0.1:0)
set_tests_properties("${name}" PROPERTIES TIMEOUT 300 LABELS arena_tests
  ENVIRONMENT SDL_VIDEODRIVER=dummy)

if(THRONG_TEST_PREFIX)
  set(name "the tutorial, followed in an empty folder, ends in a running game")
  add_test(NAME "${name}"
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/tutorial.sh" "${PROJECT_SOURCE_DIR}/docs/tutorial.md"
      "${THRONG_TEST_PREFIX}" "${CMAKE_CURRENT_BINARY_DIR}/tutorial")
  set_tests_properties("${name}" PROPERTIES TIMEOUT 600 LABELS arena_tests
    FIXTURES_REQUIRED throng_installed ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")
endif()
