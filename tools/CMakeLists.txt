throng_library(throng_tools
  SOURCES
    replay/replay_console.cpp replay/replay_run.cpp
    tune/candidates.cpp tune/meter.cpp tune/report.cpp tune/source.cpp tune/trial.cpp tune/tune.cpp
    tune/viewer.cpp
  LINKS throng_bench throng_playback
  PRIVATE_LINKS fmt::fmt tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)
throng_sources(throng_tools
  bots/bot_recipe.cpp bots/bot_script.cpp bots/draw.cpp bots/script_run.cpp bots/scripted_bot.cpp
  bots/ticket_file.cpp)
throng_sources(throng_tools
  schema/csharp.cpp schema/generators.cpp schema/schema_tool.cpp schema/typescript.cpp)
