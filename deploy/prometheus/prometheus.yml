# Scrapes one server that was started with `--admin 9100`.
global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts know the servers by this name.
  - job_name: throng
    # For a server with a token:
    # authorization:
    #   credentials_file: /etc/throng/admin-token
    static_configs:
      - targets: [127.0.0.1:9100]
