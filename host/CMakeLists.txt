throng_library(throng_host
  SOURCES
    admin_access.cpp agones.cpp bot_recipe.cpp bot_script.cpp config_file.cpp config_keys.cpp
    config_origin.cpp config_reader.cpp config_watch.cpp config_writer.cpp game_server.cpp host.cpp
    host_core.cpp key_file.cpp log.cpp metrics.cpp metrics_text.cpp nearest_name.cpp process.cpp
    service_manager.cpp settings_sources.cpp text_file.cpp toml_entry.cpp
  LINKS throng_server
  PRIVATE_LINKS
    fmt::fmt prometheus-cpp::core spdlog::spdlog tomlplusplus::tomlplusplus PkgConfig::httplib
    throng_dep::sodium $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
add_library(throng::host ALIAS throng_host)
# These run seldom, and optimising their libraries takes long.
set_source_files_properties(agones.cpp config_reader.cpp game_server.cpp log.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
add_subdirectory(admin)
