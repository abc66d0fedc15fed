extract_examples(docs/saving.md saving.inc)

throng_test(store_tests
  SOURCES crash_test.cpp files_test.cpp keeping_test.cpp village.cpp
  LINKS throng_test_program SQLite::SQLite3
  DEFINES "THRONG_STORES=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
