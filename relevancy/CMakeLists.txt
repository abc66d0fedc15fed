throng_library(throng_relevancy
  SOURCES
    buckets.cpp
    graph.cpp
    grid_layer.cpp
    grids.cpp
    inquiry.cpp
    judge.cpp
    pacing.cpp
    population.cpp
    rulebook.cpp
    selection.cpp)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Otherwise each square root carries a branch and a call that sets errno.
  target_compile_options(throng_relevancy PRIVATE -fno-math-errno)
endif()
