throng_library(throng_host
  SOURCES
    host.cpp host_core.cpp recordings.cpp
    platform/agones.cpp platform/game_server.cpp platform/process.cpp platform/service_manager.cpp
    telemetry/log.cpp telemetry/metrics.cpp telemetry/metrics_text.cpp
  LINKS throng_server
  PRIVATE_LINKS
    fmt::fmt throng_dep::prometheus spdlog::spdlog tomlplusplus::tomlplusplus throng_dep::httplib
    throng_dep::sodium SQLite::SQLite3 $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
add_library(throng::host ALIAS throng_host)
throng_sources(throng_host
  config/cluster_check.cpp
  config/config_file.cpp config/config_keys.cpp config/config_origin.cpp config/config_reader.cpp
  config/config_watch.cpp config/config_writer.cpp config/key_file.cpp config/nearest_name.cpp
  config/schema_file.cpp config/settings_sources.cpp config/text_file.cpp config/toml_entry.cpp)
throng_sources(throng_host
  store/database.cpp store/store.cpp store/store_report.cpp store/store_thread.cpp
  store/world_file.cpp)
# These run seldom, and optimising their libraries takes long.
set_source_files_properties(
  config/config_reader.cpp config/schema_file.cpp
  platform/agones.cpp platform/game_server.cpp telemetry/log.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
add_subdirectory(admin)
if(throng_has_cluster)
  add_subdirectory(cluster)
endif()
