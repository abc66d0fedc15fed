target_sources(throng PRIVATE bench.cpp json_report.cpp progress_line.cpp text_report.cpp)
