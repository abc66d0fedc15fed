throng_library(throng_relevancy
  SOURCES
    bands.cpp
    buckets.cpp
    graph.cpp
    grid_layer.cpp
    grids.cpp
    inquiry.cpp
    judge.cpp
    pacing.cpp
    population.cpp
    rulebook.cpp
    selection.cpp
    sieve.cpp
  PRIVATE_LINKS hwy::hwy)
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # A fused multiply would round a distance differently from one path, or machine, to the next.
  target_compile_options(throng_relevancy PRIVATE -ffp-contract=off)
  # Otherwise each square root carries a branch and a call that sets errno.
  target_compile_options(throng_relevancy PRIVATE -fno-math-errno)
endif()
