# The last five minutes of a web server's traffic, as gauges. In this folder:
#
#   eddyq serve rules.yaml
#   curl --data-binary @requests.csv localhost:8339/v1/streams/requests
#   curl -s localhost:8339/metrics | grep ^web_

streams:
  requests:
    columns: {ts: timestamp, host: string, status: int, bytes: int}
    time: ts

queries:
  - name: traffic
    sql: SELECT host, status, count(*) AS requests, sum(bytes) AS bytes FROM requests [RANGE 5m] GROUP BY host, status
    labels: {status: "{status}"}   # a number would otherwise be a gauge
    to: [gauges]

sinks:
  gauges:
    prometheus: {prefix: web_}
