throng_library(throng_io SOURCES clock.cpp LINKS Threads::Threads)
add_library(throng_io_server ALIAS throng_io)
