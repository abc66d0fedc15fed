throng_library(throng_tune
  SOURCES
    candidates.cpp meter.cpp replay_console.cpp replay_run.cpp report.cpp source.cpp trial.cpp
    tune.cpp viewer.cpp
  LINKS throng_bench throng_playback
  PRIVATE_LINKS fmt::fmt)
