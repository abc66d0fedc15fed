add_subdirectory(c)

# `./dev test web` and `./dev test dotnet` build these.
throng_executable(churn_judge SOURCES churn_judge.cpp LINKS throng_bench)
throng_executable(outpost_witness SOURCES outpost_witness.cpp LINKS outpost_game)
set_target_properties(churn_judge outpost_witness PROPERTIES EXCLUDE_FROM_ALL ON)
