groups:
  - name: throng
    rules:
      - alert: ThrongDown
        expr: up{job="throng"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: >-
            The server does not answer scrapes.
      - alert: ThrongTickStopped
        expr: throng_tick_age_seconds > 10
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: >-
            The game's thread has ended no tick for over 10 seconds.
      - alert: ThrongSkippingTicks
        expr: rate(throng_skipped_ticks_total[5m]) * throng_tick_period_seconds > 0.01
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: >-
            Over 1% of ticks are left out. See which step has grown.
      - alert: ThrongTickNearlyFull
        expr: >-
          histogram_quantile(0.99, rate(throng_tick_duration_seconds_bucket[5m]))
          > 0.8 * throng_tick_period_seconds
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            The slowest 1% of ticks take over 80% of the period.
      - alert: ThrongKernelDrops
        expr: rate(throng_dropped_datagrams_total{reason="kernel"}[5m]) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            The receive buffer overflows. Raise net.core.rmem_max.
      - alert: ThrongSendFailures
        expr: rate(throng_send_failures_total[5m]) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            The kernel refuses datagrams. Check net.core.wmem_max and the firewall.
      - alert: ThrongPacketLoss
        expr: histogram_quantile(0.5, rate(throng_loss_ratio_bucket[5m])) > 0.05
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            Half of the players lose over 5% of packets, which points at the server's network.
      - alert: ThrongUpdatesLate
        expr: histogram_quantile(0.9, rate(throng_update_age_seconds_bucket[5m])) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: >-
            A tenth of the players get updates over a second late. Raise the budget or send less.
      - alert: ThrongPlayersDropped
        expr: >-
          increase(throng_disconnects_total{reason=~"timed_out|backlog|protocol_error"}[5m])
          > ignoring (reason) group_left () (10 + 0.1 * throng_players)
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            Many connections have ended for one bad reason.
      - alert: ThrongNearlyFull
        expr: throng_players > 0.95 * throng_max_players
        for: 15m
        labels:
          severity: info
        annotations:
          summary: >-
            Over 95% of the places are taken.
      - alert: ThrongRecordingFailed
        expr: throng_recording_failed == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: >-
            The recording has stopped. The log says why.
      - alert: ThrongStoreFailed
        expr: throng_store_failed == 1
        labels:
          severity: critical
        annotations:
          summary: >-
            The world is not being saved, and a stop would lose what is new. The log says why.
      - alert: ThrongClusterLost
        expr: throng_cluster_lost == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: >-
            The server cannot reach NATS, so nobody sees or crosses its borders.
      - alert: ThrongStoreBehind
        expr: throng_cluster_behind == 1
        labels:
          severity: critical
        annotations:
          summary: >-
            The store is from a backup, and nothing is handed over until an operator accepts it.
