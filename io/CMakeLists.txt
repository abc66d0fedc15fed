# What a client needs.
throng_library(throng_io
  SOURCES
    address.cpp address_hash.cpp clock.cpp game_transport.cpp peer_address.cpp periodic_thread.cpp
    transport_listener.cpp
    memory/delay_queue.cpp memory/faults.cpp memory/faulty_link.cpp memory/faulty_transport.cpp
    memory/memory_network.cpp memory/memory_router.cpp
    udp/socket.cpp udp/udp_socket.cpp
  LINKS Threads::Threads)
if(WIN32)
  throng_sources(throng_io udp/windows.cpp)
  # <windows.h> would define min and max as macros.
  target_compile_definitions(throng_io PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
  target_link_libraries(throng_io PRIVATE ws2_32 iphlpapi)
else()
  throng_sources(throng_io udp/posix.cpp)
  if(EMSCRIPTEN)
    # Its own CMSG_NXTHDR() would be warned of.
    set_source_files_properties(udp/posix.cpp PROPERTIES COMPILE_OPTIONS -Wno-sign-compare)
  endif()
endif()

if(THRONG_CLIENT_ONLY)
  return()
endif()

# Linux only.
throng_library(throng_io_server
  SOURCES
    joint_listener.cpp shard_queues.cpp subnet.cpp
    udp/batch_sender.cpp udp/mmsg_reader.cpp udp/receive_thread.cpp udp/server_socket.cpp
    udp/udp_listener.cpp udp/uring_reader.cpp
  LINKS throng_io
  PRIVATE_LINKS $<BUILD_INTERFACE:throng_dep::concurrentqueue> throng_dep::uring)

if(THRONG_SANITIZE MATCHES "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # It warns that it cannot follow the fences in concurrentqueue.
  set_source_files_properties(shard_queues.cpp PROPERTIES COMPILE_OPTIONS -Wno-tsan)
endif()

if(throng_has_websocket)
  add_subdirectory(websocket)
endif()
