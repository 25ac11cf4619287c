# Scrape each server itself, not through nginx. The key is a read key for all boards.
rule_files: [alerts.yml]

scrape_configs:
  - job_name: laurel
    scrape_interval: 10s
    authorization:
      credentials_file: /etc/prometheus/laurel.key
    static_configs:
      - targets: ["10.0.0.11:7700", "10.0.0.12:7700"]
