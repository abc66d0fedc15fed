throng_test(relevancy_tests
  SOURCES
    brute_force.cpp
    flat_map_test.cpp
    grid_test.cpp
    nodes_test.cpp
    pace_test.cpp
    random_world.cpp
    random_world_test.cpp
    selection_test.cpp
  LINKS throng_relevancy hwy::hwy)
