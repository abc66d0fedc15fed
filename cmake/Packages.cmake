# `cpack` makes a tarball, and for Debian and its relatives a .deb.

set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_VENDOR Throng)
set(CPACK_PACKAGE_CONTACT "The Throng project")
set(CPACK_PACKAGE_DESCRIPTION "The libraries, headers and CMake files that a game builds with.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR "")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
# dpkg-shlibdeps adds what the command and the C library load. A game links the rest.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
if(THRONG_CLIENT_ONLY)
  set(CPACK_PACKAGE_NAME throng-client)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS throng)
  set(linked libsodium-dev)
else()
  set(CPACK_PACKAGE_NAME throng)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS throng-client)
  set(linked
    libsodium-dev libtbb-dev libhwy-dev liburing-dev libtomlplusplus-dev libfmt-dev libspdlog-dev
    prometheus-cpp-dev libcpp-httplib-dev libsqlite3-dev libssl-dev libnats-dev pkgconf)
  if(throng_has_ipsec_mb)
    list(APPEND linked libipsec-mb-dev)
  endif()
endif()
list(JOIN linked ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
set(CPACK_PACKAGE_FILE_NAME
  "${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}")

include(CPack)
