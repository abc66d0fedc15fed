# All that a client needs. It is portable, and the server builds on it.
throng_library(throng_client
  SOURCES
    wire/transfer.cpp wire/values.cpp
    link/acks.cpp link/channels.cpp link/channels_read.cpp link/channels_write.cpp
    link/client_handshake.cpp link/congestion.cpp link/crypto.cpp link/flight.cpp
    link/handler_chain.cpp link/link.cpp link/link_read.cpp link/noise.cpp link/packet_cipher.cpp
    link/streams.cpp link/tickets.cpp link/unreliable.cpp
    schema/compile.cpp schema/description.cpp schema/layout.cpp schema/quantize.cpp
    schema/value_codec.cpp
    replication/field_reader.cpp replication/format.cpp replication/mirror.cpp
    replication/mirror_apply.cpp replication/pose.cpp
    session/client_session.cpp session/control.cpp
    client/client.cpp client/client_core.cpp client/uplink.cpp
  LINKS throng_io
  PRIVATE_LINKS throng_dep::sodium)

throng_library(throng_server
  SOURCES
    link/cookie_jar.cpp link/gate.cpp link/ticket_office.cpp
    replication/frozen_array.cpp replication/object_store.cpp replication/slot_table.cpp
    replication/subobjects.cpp replication/update_writer.cpp replication/view.cpp
    replication/view_calls.cpp replication/view_membership.cpp replication/view_write.cpp
    replication/world.cpp replication/world_freeze.cpp replication/world_ties.cpp
    session/server_session.cpp
    server/config_check.cpp server/connection.cpp server/intake.cpp server/network.cpp
    server/outlooks.cpp server/roster.cpp server/roster_mail.cpp server/server.cpp
    server/server_actors.cpp server/server_core.cpp server/server_relevancy.cpp
  LINKS throng_client throng_io_server throng_scheduler throng_relevancy)
