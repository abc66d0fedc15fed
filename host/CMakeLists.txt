throng_library(throng_host
  SOURCES
    config_file.cpp config_keys.cpp config_origin.cpp config_reader.cpp config_watch.cpp
    config_writer.cpp key_file.cpp nearest_name.cpp process.cpp text_file.cpp
  LINKS throng_server
  PRIVATE_LINKS fmt::fmt tomlplusplus::tomlplusplus)
add_subdirectory(admin)
