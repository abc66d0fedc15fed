extract_examples(docs/open-worlds.md open_worlds.inc)
extract_examples(docs/relevancy.md relevancy.inc)
extract_examples(docs/replication.md replication.inc)

throng_test_library(throng_test_game SOURCES game.cpp LINKS throng_rig)

throng_test(server_tests
  SOURCES
    accounts_test.cpp arrivals_test.cpp calls_test.cpp changes_test.cpp crossings_test.cpp
    fields_test.cpp first_guess_test.cpp guide_test.cpp lifetime_test.cpp misuse_test.cpp
    parts_test.cpp pause_test.cpp relevancy_test.cpp safe_calls_test.cpp state_test.cpp
  LINKS throng_test_game rapidcheck)

throng_test(world_tests
  SOURCES queries_test.cpp recipes_test.cpp returns_test.cpp saving_test.cpp spaces_test.cpp
  LINKS throng_test_game)

throng_test(replication_tests
  SOURCES
    replication/actor_channels_test.cpp replication/budget_test.cpp
    replication/column_passes_test.cpp replication/pieces_test.cpp replication/routing_test.cpp
    replication/shared_updates_test.cpp replication/sweep_test.cpp
    replication/update_scheduler_test.cpp
  LINKS throng_rig hwy::hwy)

# It replaces operator new, so it has a program to itself.
throng_test(allocation_tests SOURCES allocation_test.cpp LINKS throng_server)
