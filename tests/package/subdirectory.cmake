# The libraries take minutes to compile, so this compiles only the game's own file.
include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")

without(absent ${tool_packages})
configure_game(-DFROM=subdirectory "-DSOURCE=${source}" ${absent})
check_flags(client.cpp "${source}/include")
check_flags(hello.cpp "${source}/include")
run("${CMAKE_COMMAND}" -E chdir "${scratch}/build" ${command} -fsyntax-only)

run("${CMAKE_COMMAND}" --install "${scratch}/build" --prefix "${scratch}/installed")
if(EXISTS "${scratch}/installed")
  message(FATAL_ERROR "the game's install holds files of ours")
endif()
file(STRINGS "${scratch}/build/CMakeCache.txt" settings REGEX "^(CMAKE_BUILD_TYPE|THRONG_enet)")
expect("${settings}" "^CMAKE_BUILD_TYPE:STRING=$")
