# Hot devices, as alerts in Alertmanager. In this folder, each in a terminal of its own:
#
#   alertmanager --config.file=alertmanager.yml --cluster.listen-address=    (on Debian, prometheus-alertmanager)
#   eddyq serve rules.yaml
#   curl --data-binary @readings.csv localhost:8339/v1/streams/readings
#   curl localhost:9093/api/v2/alerts

streams:
  readings:
    columns: {ts: timestamp, device: string, temp: double}
    time: ts

queries:
  - name: hot
    sql: SELECT device, temp FROM readings [PARTITION BY device ROWS 1] WHERE temp > 90
    alert: {for: 1m}          # by device, which is therefore a label; temp is an annotation
    labels: {severity: page}
    to: [oncall]

sinks:
  oncall:
    alertmanager: {url: "http://localhost:9093"}
