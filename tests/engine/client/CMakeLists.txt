extract_examples(docs/prediction.md prediction.inc)

throng_test(client_tests
  SOURCES
    client_world_test.cpp drawn_test.cpp input_test.cpp match.cpp motion_test.cpp numbers_test.cpp
    replay_test.cpp riding_test.cpp schema_test.cpp
  LINKS throng_rig throng_playback)
