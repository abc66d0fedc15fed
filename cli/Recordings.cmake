target_sources(throng PRIVATE replay.cpp tune.cpp tune_html.cpp tune_json.cpp tune_text.cpp)
target_link_libraries(throng PRIVATE throng_tune)
