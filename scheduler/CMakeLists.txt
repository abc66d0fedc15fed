throng_library(throng_scheduler
  SOURCES cores.cpp tick_clock.cpp workers.cpp
  PRIVATE_LINKS Threads::Threads)

if(THRONG_SANITIZE MATCHES "thread")
  target_sources(throng_scheduler PRIVATE executor_threads.cpp)
else()
  target_sources(throng_scheduler PRIVATE executor_tbb.cpp)
  target_link_libraries(throng_scheduler PRIVATE TBB::tbb)
endif()

if(THRONG_FOLDERS STREQUAL "all")
  # For the linter, which reads only what some target compiles.
  throng_library(throng_other_executor SOURCES executor_threads.cpp)
endif()
