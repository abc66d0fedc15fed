target_sources(throng PRIVATE bots.cpp)
