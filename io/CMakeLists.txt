# What a client needs.
throng_library(throng_io
  SOURCES
    address.cpp
    address_hash.cpp
    clock.cpp
    delay_queue.cpp
    faults.cpp
    faulty_link.cpp
    faulty_transport.cpp
    game_transport.cpp
    memory_network.cpp
    memory_router.cpp
    peer_address.cpp
    periodic_thread.cpp
    transport_listener.cpp
  LINKS Threads::Threads)
include(Sockets.cmake)

if(THRONG_CLIENT_ONLY)
  return()
endif()

# Linux only.
throng_library(throng_io_server
  SOURCES
    batch_sender.cpp
    joint_listener.cpp
    mmsg_reader.cpp
    receive_thread.cpp
    server_socket.cpp
    shard_queues.cpp
    udp_listener.cpp
    uring_reader.cpp
  LINKS throng_io
  PRIVATE_LINKS $<BUILD_INTERFACE:throng_dep::concurrentqueue> throng_dep::uring)

if(THRONG_SANITIZE MATCHES "thread" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # It warns that it cannot follow the fences in concurrentqueue.
  set_source_files_properties(shard_queues.cpp PROPERTIES COMPILE_OPTIONS -Wno-tsan)
endif()
