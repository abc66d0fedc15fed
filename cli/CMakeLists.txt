throng_executable(throng
  SOURCES check.cpp command_line.cpp flags.cpp main.cpp serve.cpp shared_flags.cpp ticket.cpp
  LINKS throng_bench throng_host CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
include(Bench.cmake)
include(Bots.cmake)
include(Recordings.cmake)
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS "THRONG_VERSION=\"${PROJECT_VERSION}\"")
# Nothing here is hot, and optimising CLI11 and nlohmann-json takes long.
target_compile_options(throng PRIVATE $<$<CONFIG:Release>:-O1>)
