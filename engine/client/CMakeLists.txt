throng_sources(throng_client
  client.cpp client_core.cpp client_motion.cpp
  connection/client_connection.cpp connection/client_session.cpp connection/schema_fetch.cpp
  interpolation/client_clocks.cpp interpolation/interpolation_buffer.cpp
  interpolation/interpolator.cpp
  prediction/angle_ranges.cpp prediction/predicted_poses.cpp prediction/reconcile.cpp
  world/client_world.cpp world/deferred_messages.cpp world/reference_tracker.cpp
  world/replica_store.cpp world/update_decoder.cpp)
