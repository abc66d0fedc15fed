throng_library(throng_websocket
  SOURCES
    byte_stream.cpp certificate.cpp channel.cpp dialer.cpp gate.cpp session.cpp socket_thread.cpp
    websocket_listener.cpp
  LINKS throng_io_server
  PRIVATE_LINKS OpenSSL::SSL $<BUILD_INTERFACE:Boost::headers>)
add_library(throng::websocket ALIAS throng_websocket)
target_link_options(throng_websocket INTERFACE "LINKER:--undefined=anchor_of_throng_websocket")
# Instrumenting and optimising Beast together takes minutes.
target_compile_options(throng_websocket PRIVATE $<$<CONFIG:Checked>:-O0>)
if(THRONG_SANITIZE MATCHES "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(throng_websocket PRIVATE -Wno-tsan)
endif()
