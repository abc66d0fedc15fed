extract_examples(docs/cluster.md cluster.inc)
# Debian has it in a folder that is not on every user's PATH.
find_program(THRONG_NATS_SERVER nats-server PATHS /usr/sbin REQUIRED)

throng_test_library(caravans SOURCES caravans.cpp LINKS throng_cluster)
add_executable(caravan_server EXCLUDE_FROM_ALL caravan_server.cpp)
target_link_libraries(caravan_server PRIVATE caravans)

throng_test(cluster_tests
  SOURCES
    audit.cpp chaos_test.cpp copies_test.cpp directory_test.cpp edges_test.cpp hand_over_test.cpp
    letters_test.cpp logins_test.cpp manual_test.cpp messages_test.cpp nats_test.cpp
    realm.cpp ../admin/http_client.cpp
  LINKS caravans throng_test_program throng_dep::nats nlohmann_json::nlohmann_json
  DEFINES
    "THRONG_NATS_SERVER=\"${THRONG_NATS_SERVER}\""
    "THRONG_STORES=\"${CMAKE_CURRENT_SOURCE_DIR}\""
    "THRONG_CARAVAN_SERVER=\"$<TARGET_FILE:caravan_server>\""
  TIMEOUT 300)
if(TARGET cluster_tests)
  add_dependencies(cluster_tests caravan_server)
endif()
