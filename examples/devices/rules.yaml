# The state of some machines, from their readings. Rows leave a window as time passes, even when none arrives.

streams:
  readings:
    columns:
      ts: timestamp # Unix seconds in the file
      device: string
      celsius: {type: double, from: sensors.celsius} # a path into nested JSON
    time: ts

tables:
  ratings:
    columns: {device: string, max_celsius: double}
    key: [device]
    file: ratings.csv

queries:
  # A relation, which comes as its changes: + when a device's latest reading is over its rating, - when it no longer is.
  # The row holds no temperature, so further hot readings change nothing and print nothing.
  - name: overheated
    sql: |
      SELECT r.device, g.max_celsius
      FROM readings [PARTITION BY device ROWS 1] r JOIN ratings g ON g.device = r.device
      WHERE r.celsius > g.max_celsius

  # Each new reading replaces the device's last one, in the same instant. So a device leaves this window, and
  # DSTREAM reports it, only after three minutes with none.
  - name: silent
    sql: SELECT DSTREAM(device) FROM readings [PARTITION BY device ROWS 1 RANGE 3m]

  # A join of the stream with its own last 90 seconds.
  - name: sudden_rise
    sql: |
      SELECT r.device, earlier.celsius AS was, r.celsius
      FROM readings r JOIN readings [RANGE 90s] earlier ON earlier.device = r.device
      WHERE r.celsius - earlier.celsius >= 10
