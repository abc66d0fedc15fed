target_sources(throng_bench PRIVATE draw.cpp script_run.cpp scripted_bot.cpp ticket_file.cpp)
