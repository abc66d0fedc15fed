throng_test(host_tests
  SOURCES
    agones_test.cpp config_reading_test.cpp config_refusal_test.cpp config_reload_test.cpp
    host_rig.cpp key_file_test.cpp log_test.cpp metrics_test.cpp operating_test.cpp
    process_test.cpp settings_layers_test.cpp shutdown_test.cpp sidecar.cpp systemd_test.cpp
  LINKS throng_host throng_playback nlohmann_json::nlohmann_json throng_dep::httplib
  DEFINES "THRONG_PROJECT=\"${PROJECT_SOURCE_DIR}\"")

add_subdirectory(admin)
add_subdirectory(cluster)
add_subdirectory(store)
