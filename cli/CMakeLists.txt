throng_executable(throng
  SOURCES arguments.cpp commands.cpp json_report.cpp main.cpp progress_line.cpp text_report.cpp
  LINKS throng_bench throng_host CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
set_source_files_properties(arguments.cpp PROPERTIES
  COMPILE_DEFINITIONS "THRONG_VERSION=\"${PROJECT_VERSION}\"")
# Nothing here is hot, and optimising CLI11 and nlohmann-json takes long.
target_compile_options(throng PRIVATE $<$<CONFIG:Release>:-O1>)
