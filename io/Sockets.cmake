target_sources(throng_io PRIVATE socket.cpp udp_socket.cpp)
if(WIN32)
  target_sources(throng_io PRIVATE windows.cpp)
  # <windows.h> would define min and max as macros.
  target_compile_definitions(throng_io PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
  target_link_libraries(throng_io PRIVATE ws2_32 iphlpapi)
else()
  target_sources(throng_io PRIVATE posix.cpp)
endif()
