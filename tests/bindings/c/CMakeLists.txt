# Every function of the header that returns a status, as FUNCTION(name).
set(header "${PROJECT_SOURCE_DIR}/include/throng/throng.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
file(READ "${header}" text)
string(REGEX MATCHALL "\nthrong_status throng_[a-z_]+" functions "${text}")
list(TRANSFORM functions REPLACE "\nthrong_status (.*)" "FUNCTION(\\1)")
list(JOIN functions "\n" functions)
file(CONFIGURE OUTPUT functions.inc CONTENT "${functions}\n")

throng_test(capi_tests
  SOURCES edge_test.cpp game.cpp languages_test.cpp layout.c play_test.cpp world_test.cpp
  LINKS throng_c throng_server)
set_source_files_properties(layout.c PROPERTIES
  COMPILE_OPTIONS "-std=c99;-pedantic-errors;-Werror=padded;-Werror=strict-prototypes")

# The guide's blocks of C.
set(page "${PROJECT_SOURCE_DIR}/docs/c-api.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")
file(READ "${page}" text)
string(REGEX REPLACE "```c\n([^`]*)```" "*/\n\\1/*" code "/*${text}*/\n")
file(GENERATE OUTPUT guide.inc CONTENT "${code}")
add_executable(capi_guide guide.c)
target_link_libraries(capi_guide PRIVATE throng_c)
target_include_directories(capi_guide SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(capi_guide PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
add_test(NAME "the guide to the C API runs" COMMAND capi_guide)
set_tests_properties("the guide to the C API runs" PROPERTIES TIMEOUT 120)

add_subdirectory(portable)
add_test(NAME "the C library exports its header's functions and nothing else"
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/exports.sh" "${header}" $<TARGET_FILE:throng_c>)
add_test(NAME "the portable checks of a socket pass" COMMAND portable_sockets)
if(TARGET coins_server)
  set(play "${CMAKE_CURRENT_SOURCE_DIR}/play.sh" $<TARGET_FILE:coins_server>)
  add_test(NAME "the C example plays against the C++ server"
    COMMAND ${play} $<TARGET_FILE:coins_client>)
  add_test(NAME "the portable C++ client plays the same game"
    COMMAND ${play} $<TARGET_FILE:portable_client>)
endif()
