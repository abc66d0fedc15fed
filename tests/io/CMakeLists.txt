throng_test(io_tests
  SOURCES
    address_test.cpp
    clock_test.cpp
    faults_test.cpp
    listener_open_test.cpp
    listener_receive_test.cpp
    listener_send_test.cpp
    memory_network_test.cpp
    shard_queues_test.cpp
    transport_listener_test.cpp
    udp_socket_test.cpp
  LINKS throng_io_server)

add_subdirectory(websocket)
