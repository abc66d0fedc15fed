throng_library(throng_rig SOURCES rig.cpp LINKS throng_server)

throng_test(simulation_tests
  SOURCES
    simulation/director.cpp simulation/game.cpp simulation/simulation_test.cpp
    simulation/witness.cpp
  LINKS throng_rig)

foreach(folder IN ITEMS link replication)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  endif()
endforeach()
