include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")

without(absent ${tool_packages} ${server_packages})
configure_game(-DFROM=install -DTHRONG_CLIENT_ONLY=ON "-DCMAKE_PREFIX_PATH=${prefix}" ${absent})
run("${CMAKE_COMMAND}" --build "${scratch}/build" --target client)
run("${scratch}/build/client")

# Leaves in `output` what a C project that asks find_package(throng) for this is told.
function(ask)
  list(JOIN ARGN " " request)
  file(WRITE "${scratch}/asker/CMakeLists.txt" "cmake_minimum_required(VERSION 3.18)
    project(asker LANGUAGES C)
    find_package(throng ${request})
    message(\"found: \${throng_FOUND}\")
    if(throng_FOUND)
      add_executable(asker asker.c)
      target_link_libraries(asker PRIVATE throng::c)
    endif()")
  run("${CMAKE_COMMAND}" -S "${scratch}/asker" -B "${scratch}/asker/build" -G "${generator}"
    "-DCMAKE_PREFIX_PATH=${prefix}" ${absent})
  string(REGEX REPLACE "[ \n]+" " " output "${output}")
  set(output "${output}" PARENT_SCOPE)
endfunction()

file(WRITE "${scratch}/asker/asker.c" "#include <stdio.h>
  #include <throng/throng.h>
  int main(void) { return puts(throng_version()) < 0; }")
ask(COMPONENTS c OPTIONAL_COMPONENTS host)
expect("${output}" "found: 1")
run("${CMAKE_COMMAND}" --build "${scratch}/asker/build")
run("${scratch}/asker/build/asker")
expect("${output}" "${version}")

ask(COMPONENTS server)
expect("${output}" "throng::server links TBB::tbb, which was not found.*found: 0")
ask(COMPONENTS sever)
expect("${output}" "no component \"sever\" here, only client, server, host, websocket, cluster, c\\..*found: 0")
ask(99 COMPONENTS c)
expect("${output}" "version: ${version}.*found: 0")
