throng_test(bench_tests
  SOURCES
    churn_test.cpp enet_test.cpp limit_test.cpp meters_test.cpp replica_check_test.cpp
    swarm_test.cpp world_test.cpp
  LINKS throng_bench)
