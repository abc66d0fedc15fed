throng_executable(hello SOURCES hello/hello.cpp LINKS throng_server)
throng_executable(hosted SOURCES hosted/hosted.cpp LINKS throng_host)

if(THRONG_TESTS)
  add_test(NAME "the hello example walks ten metres" COMMAND hello)
  set_tests_properties("the hello example walks ten metres" PROPERTIES TIMEOUT 60
    PASS_REGULAR_EXPRESSION "step 10: x = 10\ndisconnected: arrived")
endif()
