target_sources(throng PRIVATE
  bench.cpp huge_pages.cpp json_report.cpp progress_line.cpp text_report.cpp)
