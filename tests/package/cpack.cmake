include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")

function(expect_whole listing)
  foreach(path IN ITEMS bin/throng include/throng/throng.h libthrong_server.a libthrong_c.so
      cmake/throng/throng-config.cmake)
    expect("${listing}" "/${path}")
  endforeach()
endfunction()

run("${CMAKE_CPACK_COMMAND}" --config "${build}/CPackConfig.cmake" -B "${scratch}")
file(GLOB tarball "${scratch}/throng-${version}-*.tar.gz")
run("${CMAKE_COMMAND}" -E tar tf "${tarball}")
expect_whole("${output}")

if(EXISTS /etc/debian_version)
  file(GLOB deb "${scratch}/throng_${version}_*.deb")
  run(dpkg-deb --contents "${deb}")
  expect_whole("${output}")
  run(dpkg-deb --field "${deb}" Depends)
  expect("${output}" "libsodium-dev.*libstdc")
endif()
