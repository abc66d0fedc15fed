throng_library(throng_test_main SOURCES main.cpp LINKS Catch2::Catch2)
target_compile_options(throng_test_main PRIVATE $<$<CONFIG:Release>:-O1>)
