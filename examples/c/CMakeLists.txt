add_executable(coins_client client.c)
target_link_libraries(coins_client PRIVATE throng::c)
set_target_properties(coins_client PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

if(TARGET throng::server)
  add_executable(coins_server server.cpp)
  target_link_libraries(coins_server PRIVATE throng::server)
endif()
