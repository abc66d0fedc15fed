throng_library(throng_scheduler SOURCES tick_clock.cpp PRIVATE_LINKS TBB::tbb)
