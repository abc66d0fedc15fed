throng_test(host_tests
  SOURCES
    config_reading_test.cpp config_refusal_test.cpp config_reload_test.cpp key_file_test.cpp
    process_test.cpp
  LINKS throng_host)
set_source_files_properties(config_reading_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "THRONG_CONFIG_PAGE=\"${PROJECT_SOURCE_DIR}/docs/config.md\"")
