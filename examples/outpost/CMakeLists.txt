# This folder builds as part of Throng, or alone against an installed Throng.
cmake_minimum_required(VERSION 3.25)
if(NOT TARGET throng::host)
  project(outpost LANGUAGES CXX)
  find_package(throng 0.1 REQUIRED COMPONENTS cluster websocket)
endif()

# Apart from main(), so that tests can link it.
add_library(outpost_game STATIC rules.cpp game.cpp lobby.cpp player.cpp bot.cpp)
set_target_properties(outpost_game PROPERTIES
  UNITY_BUILD "${THRONG_UNITY}" UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(outpost_game PUBLIC throng::cluster throng::websocket)

add_executable(outpost main.cpp)
target_link_libraries(outpost PRIVATE outpost_game)
