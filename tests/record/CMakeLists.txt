throng_test(record_tests
  SOURCES
    fidelity_test.cpp file_test.cpp format_test.cpp memory_test.cpp random_game.cpp replay_test.cpp
    studio.cpp tune_test.cpp ../cli/program.cpp ../engine/simulation/game.cpp ../tools/arena.cpp
  LINKS throng_rig throng_tune nlohmann_json::nlohmann_json)
add_dependencies(record_tests throng)
set_source_files_properties(../cli/program.cpp PROPERTIES
  COMPILE_DEFINITIONS "THRONG_PROGRAM=\"${PROJECT_BINARY_DIR}/throng\"")
set_source_files_properties(../tools/arena.cpp PROPERTIES
  COMPILE_DEFINITIONS "THRONG_SCRIPT=\"${PROJECT_SOURCE_DIR}/examples/bots/shooter.toml\"")
set_source_files_properties(file_test.cpp format_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "THRONG_RECORDINGS=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
