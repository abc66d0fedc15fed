throng_library(throng_cluster
  SOURCES
    cluster.cpp cluster_core.cpp messenger.cpp test_cluster.cpp
    border/border_stream.cpp border/copies.cpp
    bus/letters.cpp bus/memory_bus.cpp bus/post.cpp
    directory/directory.cpp directory/ledger.cpp directory/objections.cpp
    hand_over/arrivals.cpp hand_over/claims.cpp hand_over/crossings.cpp hand_over/departures.cpp
    hand_over/group.cpp hand_over/logins.cpp hand_over/outbox.cpp hand_over/passengers.cpp
    packer.cpp
  LINKS throng_host
  PRIVATE_LINKS fmt::fmt throng_dep::nats $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
throng_sources(throng_cluster bus/nats_bus.cpp directory/listing.cpp)
add_library(throng::cluster ALIAS throng_cluster)
target_link_options(throng_cluster INTERFACE "LINKER:--undefined=anchor_of_throng_cluster")
