# All that a client needs. It is portable, and the server builds on it.
throng_library(throng_client
  SOURCES
    wire/transfer.cpp wire/values.cpp
    link/acks.cpp link/channels.cpp link/channels_read.cpp link/channels_write.cpp
    link/client_handshake.cpp link/congestion.cpp link/crypto.cpp link/flight.cpp
    link/handler_chain.cpp link/link.cpp link/link_read.cpp link/noise.cpp link/packet_cipher.cpp
    link/streams.cpp link/tickets.cpp link/unreliable.cpp
    schema/compile.cpp schema/description.cpp schema/foreign.cpp schema/holding.cpp
    schema/layout.cpp schema/marks.cpp schema/quantize.cpp schema/value_codec.cpp
    replication/event_box.cpp replication/field_reader.cpp replication/format.cpp
    replication/blend.cpp replication/input_format.cpp
    replication/reconcile.cpp replication/trail.cpp
    replication/mirror.cpp replication/mirror_apply.cpp replication/pose.cpp
    session/client_session.cpp session/control.cpp
    client/client_play.cpp client/timeline.cpp
    client/client.cpp client/client_core.cpp client/schema_fetch.cpp client/uplink.cpp
  LINKS throng_io
  PRIVATE_LINKS throng_dep::sodium)
add_library(throng::client ALIAS throng_client)
if(THRONG_CLIENT_ONLY)
  return()
endif()

include(server/Sources.cmake)
add_subdirectory(record)
add_library(throng::server ALIAS throng_server)
