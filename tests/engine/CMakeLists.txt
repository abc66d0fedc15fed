throng_library(throng_rig SOURCES rig.cpp LINKS throng_server)

foreach(folder IN ITEMS link replication)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    add_subdirectory(${folder})
  endif()
endforeach()
