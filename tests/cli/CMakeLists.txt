throng_test(cli_tests
  SOURCES bench_test.cpp program.cpp serve_test.cpp usage_test.cpp
  LINKS throng_host nlohmann_json::nlohmann_json)
add_dependencies(cli_tests throng)
set_source_files_properties(program.cpp PROPERTIES
  COMPILE_DEFINITIONS "THRONG_PROGRAM=\"${PROJECT_BINARY_DIR}/throng\"")
set_source_files_properties(bench_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "THRONG_PRESETS=\"${PROJECT_SOURCE_DIR}/examples/presets\"")
