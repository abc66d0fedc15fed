throng_library(throng_scheduler
  SOURCES cores.cpp tick_clock.cpp workers.cpp
  PRIVATE_LINKS Threads::Threads)

if(THRONG_SANITIZE MATCHES "thread")
  target_sources(throng_scheduler PRIVATE executor_threads.cpp)
else()
  target_sources(throng_scheduler PRIVATE executor_tbb.cpp)
  target_link_libraries(throng_scheduler PRIVATE TBB::tbb)
endif()
