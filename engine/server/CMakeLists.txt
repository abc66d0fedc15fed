throng_sources(throng_server
  config_check.cpp policy_guard.cpp server.cpp server_actors.cpp server_core.cpp
  server_internals.cpp server_relevancy.cpp simulation.cpp test_network.cpp
  connections/connection.cpp connections/network.cpp connections/network_stats.cpp
  connections/receive_dispatcher.cpp connections/server_session.cpp
  input/input_buffer.cpp input/inputs.cpp
  players/event_pump.cpp players/player_manager.cpp players/viewer_updater.cpp
  rewind/client_scene.cpp rewind/pose_history.cpp rewind/server_rewind.cpp
  search/search_index.cpp search/server_search.cpp)
throng_sources(throng_server
  replication/actor_channels.cpp replication/asset_exports.cpp replication/byte_tally.cpp
  replication/call_queue.cpp replication/call_references.cpp
  replication/channel_lifecycle.cpp replication/channel_ticks.cpp
  replication/column_passes.cpp replication/connection_replicator.cpp replication/due_updates.cpp
  replication/encoding_cache.cpp replication/relevant_set.cpp replication/reliable_updates.cpp
  replication/spawn_backlog.cpp replication/spawn_progress.cpp replication/state_frame_writer.cpp
  replication/update_passes.cpp replication/update_scheduler.cpp replication/viewers.cpp)
throng_sources(throng_server
  saving/actor_writer.cpp saving/lasting_actors.cpp saving/restorer.cpp saving/save_format.cpp
  saving/server_saving.cpp saving/value_reader.cpp saving/value_writer.cpp
  saving/world_saver.cpp saving/world_saver_reading.cpp)
# Highway includes these again for each instruction set.
set_source_files_properties(replication/column_passes.cpp replication/update_passes.cpp
  TARGET_DIRECTORY throng_server PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
throng_sources(throng_server
  world/actor_holders.cpp world/actor_table.cpp world/audiences.cpp world/change_encoder.cpp
  world/change_routes.cpp world/encoded_array.cpp world/hierarchy.cpp world/motion_tracker.cpp
  world/object_store.cpp world/placed_actors.cpp world/relevancy_index.cpp
  world/shared_update_writer.cpp world/subobjects.cpp world/update_writer.cpp world/world.cpp)
