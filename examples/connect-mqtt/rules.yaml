# Temperatures in from an MQTT broker, and alerts back out to it. In this folder, each in a terminal of its own:
#
#   mosquitto -c mosquitto.conf
#   eddyq serve rules.yaml
#   mosquitto_sub -v -t 'alerts/#'
#   mosquitto_pub -q 1 -t plant/north/temperature -l < readings.ndjson

streams:
  readings:
    columns: {ts: timestamp, topic: {type: string, from: _topic}, device: string, celsius: double}
    time: ts
    source:
      mqtt: {url: "mqtt://localhost:1883", topics: [plant/+/temperature]}

queries:
  - name: hot
    sql: SELECT device, celsius, topic FROM readings WHERE celsius > 80
    to: [alerts]

sinks:
  alerts:
    # The device "oven/2" goes to alerts/hot/oven%2F2, since a value cannot add a level.
    mqtt: {url: "mqtt://localhost:1883", topic: "alerts/{query}/{device}"}
