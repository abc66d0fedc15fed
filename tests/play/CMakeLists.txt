include(../engine/replication/extract_examples.cmake)
extract_examples(docs/prediction.md prediction.inc)

throng_test(play_tests
  SOURCES input_test.cpp match.cpp motion_test.cpp replay_test.cpp schema_test.cpp
  LINKS throng_rig throng_playback)
target_include_directories(play_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
