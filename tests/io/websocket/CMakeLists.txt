throng_test(websocket_tests
  SOURCES guards_test.cpp harbour.cpp play_test.cpp
  LINKS throng_server throng_websocket)
