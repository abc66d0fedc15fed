throng_library(throng_server
  SOURCES
    link/cookie_jar.cpp link/gate.cpp link/ticket_office.cpp
    replication/byte_tally.cpp replication/convoy.cpp replication/view_convoy.cpp
    replication/view_prefetch.cpp replication/view_sweep.cpp
    replication/frozen_array.cpp replication/object_store.cpp replication/slot_table.cpp
    replication/subobjects.cpp replication/update_writer.cpp replication/view.cpp
    replication/view_calls.cpp replication/view_membership.cpp replication/view_write.cpp
    replication/world.cpp replication/world_freeze.cpp replication/world_ties.cpp
    replication/motion_marker.cpp replication/pose_history.cpp
    server/input_buffer.cpp server/inputs.cpp server/server_rewind.cpp
    session/server_session.cpp
    server/config_check.cpp server/connection.cpp server/intake.cpp server/network.cpp
    server/network_stats.cpp
    server/outlooks.cpp server/roster.cpp server/roster_mail.cpp server/server.cpp
    server/server_actors.cpp server/server_core.cpp server/server_relevancy.cpp
    server/simulation.cpp server/test_network.cpp
  LINKS throng_client throng_io_server throng_scheduler throng_relevancy)
