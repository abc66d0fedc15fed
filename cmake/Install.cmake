# What `cmake --install` puts in a prefix, which may then be moved, and what CPack makes of it.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/throng")
set(components "")

# Installs throng_NAME as throng::NAME, and the libraries that it is made of as throng::detail_*.
function(throng_install_component name)
  if(NOT TARGET throng_${name})
    return()
  endif()
  set_target_properties(throng_${name} PROPERTIES EXPORT_NAME ${name})
  set(targets throng_${name})
  foreach(part IN LISTS ARGN)
    set_target_properties(throng_${part} PROPERTIES EXPORT_NAME detail_${part})
    list(APPEND targets throng_${part})
  endforeach()
  install(TARGETS ${targets} EXPORT throng-${name}
    INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT throng-${name} NAMESPACE throng:: DESTINATION "${config_folder}")
  set(components ${components} ${name} PARENT_SCOPE)
endfunction()

throng_install_component(client headers io)
throng_install_component(server io_server relevancy scheduler)
throng_install_component(host)
throng_install_component(websocket)
throng_install_component(cluster)
throng_install_component(c)

set(left_out "")
if(THRONG_CLIENT_ONLY)
  set(left_out
    REGEX "/(host|cluster|(server|server_config|server_options|recording|test_network)\\.hpp)$"
    EXCLUDE)
endif()
install(DIRECTORY include/throng TYPE INCLUDE ${left_out})
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/throng" RENAME copyright)
if(THRONG_PROGRAMS)
  install(TARGETS throng)
endif()

configure_file(cmake/throng-config.cmake.in package/throng-config.cmake @ONLY)
write_basic_package_version_file(package/throng-config-version.cmake COMPATIBILITY SameMajorVersion)
install(
  FILES
    cmake/LinkDependencies.cmake
    "${PROJECT_BINARY_DIR}/package/throng-config.cmake"
    "${PROJECT_BINARY_DIR}/package/throng-config-version.cmake"
  DESTINATION "${config_folder}")

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
