# For `promtool test rules`: a sound server sets off no alert, and a sick one every alert.
rule_files:
  - ../../deploy/prometheus/alerts.yml

tests:
  - name: sound
    interval: 1m
    input_series:
      - series: up{job="throng"}
        values: 1x30
      - series: throng_tick_age_seconds{job="throng"}
        values: 0.02x30
      - series: throng_tick_period_seconds{job="throng"}
        values: 0.033x30
      - series: throng_skipped_ticks_total{job="throng"}
        values: 0+1x30
      - series: throng_tick_duration_seconds_bucket{job="throng",le="0.02"}
        values: 0+1800x30
      - series: throng_tick_duration_seconds_bucket{job="throng",le="0.033"}
        values: 0+1800x30
      - series: throng_tick_duration_seconds_bucket{job="throng",le="+Inf"}
        values: 0+1800x30
      - series: throng_dropped_datagrams_total{job="throng",reason="kernel"}
        values: 0x30
      - series: throng_send_failures_total{job="throng"}
        values: 0x30
      - series: throng_loss_ratio_bucket{job="throng",le="0.05"}
        values: 0+90x30
      - series: throng_loss_ratio_bucket{job="throng",le="0.1"}
        values: 0+100x30
      - series: throng_loss_ratio_bucket{job="throng",le="+Inf"}
        values: 0+100x30
      - series: throng_update_age_seconds_bucket{job="throng",le="1"}
        values: 0+99x30
      - series: throng_update_age_seconds_bucket{job="throng",le="2"}
        values: 0+100x30
      - series: throng_update_age_seconds_bucket{job="throng",le="+Inf"}
        values: 0+100x30
      - series: throng_disconnects_total{job="throng",reason="timed_out"}
        values: 0+2x30
      - series: throng_players{job="throng"}
        values: 500x30
      - series: throng_max_players{job="throng"}
        values: 1000x30
      - series: throng_recording_failed{job="throng"}
        values: 0x30
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"})) or vector(0)
        eval_time: 25m
        exp_samples:
          - labels: "{}"
            value: 0
  - name: sick
    interval: 1m
    input_series:
      - series: up{job="throng"}
        values: 0x30
      - series: throng_tick_age_seconds{job="throng"}
        values: 0+60x30
      - series: throng_tick_period_seconds{job="throng"}
        values: 0.033x30
      - series: throng_skipped_ticks_total{job="throng"}
        values: 0+60x30
      - series: throng_tick_duration_seconds_bucket{job="throng",le="0.02"}
        values: 0+900x30
      - series: throng_tick_duration_seconds_bucket{job="throng",le="0.033"}
        values: 0+1800x30
      - series: throng_tick_duration_seconds_bucket{job="throng",le="+Inf"}
        values: 0+1800x30
      - series: throng_dropped_datagrams_total{job="throng",reason="kernel"}
        values: 0+600x30
      - series: throng_send_failures_total{job="throng"}
        values: 0+600x30
      - series: throng_loss_ratio_bucket{job="throng",le="0.05"}
        values: 0+10x30
      - series: throng_loss_ratio_bucket{job="throng",le="0.1"}
        values: 0+100x30
      - series: throng_loss_ratio_bucket{job="throng",le="+Inf"}
        values: 0+100x30
      - series: throng_update_age_seconds_bucket{job="throng",le="1"}
        values: 0+50x30
      - series: throng_update_age_seconds_bucket{job="throng",le="2"}
        values: 0+100x30
      - series: throng_update_age_seconds_bucket{job="throng",le="+Inf"}
        values: 0+100x30
      - series: throng_disconnects_total{job="throng",reason="timed_out"}
        values: 0+50x30
      - series: throng_players{job="throng"}
        values: 990x30
      - series: throng_max_players{job="throng"}
        values: 1000x30
      - series: throng_recording_failed{job="throng"}
        values: 1x30
      - series: throng_store_failed{job="throng"}
        values: 1x30
      - series: throng_cluster_lost{job="throng"}
        values: 1x30
      - series: throng_cluster_behind{job="throng"}
        values: 1x30
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"})) or vector(0)
        eval_time: 25m
        exp_samples:
          - labels: "{}"
            value: 14
