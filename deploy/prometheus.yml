# A whole configuration for Prometheus. Where one runs already, add these two entries to its own.

rule_files:
  - eddyq-alerts.yml

scrape_configs:
  - job_name: eddyq
    scrape_interval: 15s
    static_configs:
      - targets: ["127.0.0.1:8339"]
    # If the service has tokens, give Prometheus one with the role read:
    # authorization: {credentials_file: /etc/prometheus/eddyq.token}
    # And if it has TLS:
    # scheme: https
