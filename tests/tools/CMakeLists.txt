include(../engine/replication/extract_examples.cmake)
extract_examples(docs/replication.md replication.inc)

throng_test(tools_tests
  SOURCES arena.cpp bots_test.cpp foreign_test.cpp run_time_test.cpp script_test.cpp
  LINKS throng_bench throng_rig)
target_include_directories(tools_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
set_source_files_properties(arena.cpp PROPERTIES
  COMPILE_DEFINITIONS "THRONG_SCRIPT=\"${PROJECT_SOURCE_DIR}/examples/bots/shooter.toml\"")
