throng_test(scheduler_tests
  SOURCES tick_clock_test.cpp workers_test.cpp
  LINKS throng_scheduler Threads::Threads)
