# Orders in from JetStream, and the large ones back out to it. With NATS's own server and client, in this folder:
#
#   nats-server --jetstream --addr 127.0.0.1 &
#   nats stream add ORDERS --subjects 'orders.>' --defaults
#   nats stream add ALERTS --subjects 'alerts.>' --defaults
#   eddyq serve rules.yaml &
#   nats pub orders.placed.web "$(cat orders.ndjson)"
#   nats stream view ALERTS

streams:
  orders:
    columns: {ts: timestamp, shop: string, total: double, subject: {type: string, from: _subject}}
    time: ts
    source:
      nats: {url: "nats://localhost:4222", stream: ORDERS, subjects: [orders.placed.*]}

queries:
  - name: large
    sql: SELECT shop, total FROM orders WHERE total >= 1000
    to: [alerts]

sinks:
  alerts:
    # The shop "st.ives" goes to alerts.large.st%2Eives, since a value cannot add a token.
    nats: {url: "nats://localhost:4222", subject: "alerts.{query}.{shop}"}
