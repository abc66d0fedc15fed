target_sources(throng PRIVATE replay.cpp tune.cpp)
