include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")

without(absent ${tool_packages} nlohmann_json)
configure_game(-DFROM=install "-DCMAKE_PREFIX_PATH=${prefix}" ${absent})
check_flags(hello.cpp "${prefix}/include")
run("${CMAKE_COMMAND}" --build "${scratch}/build" --target hello)
run("${scratch}/build/hello")
expect("${output}" "step 10: x = 10\ndisconnected: arrived")
