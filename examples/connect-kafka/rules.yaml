# Payments in from Kafka, and alerts back out to it. With a broker at localhost:9092 that has the topics payments and
# alerts.large, run in this folder, each in a terminal of its own:
#
#   eddyq serve rules.yaml
#   kafka-console-consumer.sh --bootstrap-server localhost:9092 --topic alerts.large --from-beginning
#   kafka-console-producer.sh --bootstrap-server localhost:9092 --topic payments < payments.ndjson

streams:
  payments:
    columns: {ts: timestamp, card: string, amount: double, position: {type: int, from: _offset}}
    time: ts
    source:
      kafka: {brokers: ["localhost:9092"], topics: [payments]}

queries:
  - name: large
    sql: SELECT card, amount, position FROM payments WHERE amount > 1000
    to: [alerts]

sinks:
  alerts:
    # A card's alerts share a partition, and so keep their order.
    kafka: {brokers: ["localhost:9092"], topic: "alerts.{query}", key: "{card}"}
