if(EMSCRIPTEN)
  add_library(throng_c OBJECT)
else()
  add_library(throng_c SHARED)
endif()
throng_sources(throng_c
  binding.cpp boundary.cpp client.cpp client_actors.cpp events.cpp field_options.cpp c_layout.cpp
  key_registry.cpp schema.cpp tickets.cpp transport.cpp)
add_library(throng::c ALIAS throng_c)
# Not throng_headers, which would ask a game in C for a C++ compiler.
target_include_directories(throng_c PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(throng_c PRIVATE throng_client)
if(NOT THRONG_CLIENT_ONLY)
  throng_sources(throng_c server.cpp server_actors.cpp server_queries.cpp server_relevancy.cpp
    server_saving.cpp)
  target_link_libraries(throng_c PRIVATE throng_host $<TARGET_NAME_IF_EXISTS:throng_websocket>)
endif()
set_source_files_properties(boundary.cpp PROPERTIES
  COMPILE_DEFINITIONS "THRONG_VERSION=\"${PROJECT_VERSION}\"")
# The first number changes only if a program that was built for an older library would break.
set_target_properties(throng_c PROPERTIES SOVERSION 1 VERSION 1.${PROJECT_VERSION})

# The header needs no compiler's mark for exports, because the linker is given their names. But it
# cannot export what a game's own flags have hidden.
target_compile_options(throng_c PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-fvisibility=default>)
if(WIN32)
  set(header "${PROJECT_SOURCE_DIR}/include/throng/throng.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(READ "${header}" text)
  string(REGEX MATCHALL "throng_[a-z_]+\\([^)]" names "${text}")
  list(TRANSFORM names REPLACE "\\(.$" "")
  list(FILTER names EXCLUDE REGEX "^throng_server_")
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT exports.def CONTENT "EXPORTS\n${names}\n")
  target_sources(throng_c PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/exports.def")
  set_target_properties(throng_c PROPERTIES PREFIX "")
elseif(APPLE)
  # Apple's linker reads no version script, and its C names begin with an underscore.
  target_link_options(throng_c PRIVATE "LINKER:-exported_symbol,_throng_*")
elseif(NOT EMSCRIPTEN)
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  target_link_options(throng_c PRIVATE "LINKER:--version-script=${script}")
  set_target_properties(throng_c PROPERTIES LINK_DEPENDS "${script}")
endif()
