target_sources(throng_server PRIVATE
  block_writer.cpp blocks.cpp capture.cpp recorder.cpp records.cpp)

# Reading is for our commands alone.
throng_library(throng_playback
  SOURCES
    cast.cpp playable.cpp playback.cpp recording_file.cpp replay.cpp scene.cpp stage.cpp
    stage_actors.cpp stage_motion.cpp
  LINKS throng_server)
