throng_library(throng_rig SOURCES rig.cpp LINKS throng_server)

throng_test(simulation_tests
  SOURCES
    simulation/director.cpp simulation/game.cpp simulation/simulation_test.cpp
    simulation/witness.cpp
  LINKS throng_rig)

# It replaces operator new, so it has a program to itself.
throng_test(allocation_tests SOURCES allocation_test.cpp LINKS throng_server)

add_subdirectory(link)
add_subdirectory(replication)
