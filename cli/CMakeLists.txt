throng_executable(throng
  SOURCES
    bench.cpp bots.cpp check.cpp command_line.cpp flags.cpp huge_pages.cpp json_report.cpp main.cpp
    progress_line.cpp replay.cpp serve.cpp shared_flags.cpp text_report.cpp ticket.cpp tune.cpp
    tune_html.cpp tune_json.cpp tune_text.cpp world.cpp schema.cpp
  LINKS throng_tools CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS "THRONG_VERSION=\"${PROJECT_VERSION}\"")
# Nothing here is hot, and optimising CLI11 and nlohmann-json takes long.
target_compile_options(throng PRIVATE $<$<CONFIG:Release>:-O1>)
