throng_library(throng_bench
  SOURCES
    histogram.cpp report.cpp
    bots/bot.cpp bots/churn_check.cpp bots/churn_match.cpp bots/churn_player.cpp
    bots/mover_watch.cpp bots/reach.cpp bots/replica_check.cpp bots/swarm.cpp bots/town_check.cpp
    workloads/game.cpp workloads/schema.cpp workloads/workload.cpp workloads/world.cpp
    workloads/churn/director.cpp workloads/churn/pieces.cpp workloads/churn/script.cpp
    workloads/town/classes.cpp workloads/town/director.cpp
  LINKS throng_host
  PRIVATE_LINKS throng_dep::enet throng_websocket)
throng_sources(throng_bench
  baselines/enet_server.cpp baselines/enet_world.cpp baselines/floor.cpp
  harness/bench.cpp harness/bots_side.cpp harness/child_process.cpp harness/junk.cpp
  harness/limit.cpp harness/serve.cpp harness/server_run.cpp harness/server_side.cpp
  harness/shared_state.cpp harness/swarm_run.cpp harness/trace.cpp harness/usage.cpp)

throng_executable(store_bench SOURCES store_bench.cpp LINKS throng_host)
throng_executable(cluster_bench
  SOURCES cluster/cluster_bench.cpp cluster/town_half.cpp LINKS throng_bench throng_cluster)
