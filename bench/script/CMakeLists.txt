target_sources(throng_host PRIVATE
  ../../host/bot_recipe.cpp ../../host/bot_script.cpp ../../host/toml_entry.cpp)
target_sources(throng_bench PRIVATE draw.cpp script_run.cpp scripted_bot.cpp ticket_file.cpp)
