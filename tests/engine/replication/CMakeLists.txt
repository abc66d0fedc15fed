throng_test(replication_tests
  SOURCES
    calls_test.cpp
    changes_test.cpp
    fields_test.cpp
    game.cpp
    lifetime_test.cpp
    misuse_test.cpp
    parts_test.cpp
    relevancy_test.cpp
    state_test.cpp
  LINKS throng_rig rapidcheck)
