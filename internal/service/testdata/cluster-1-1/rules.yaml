streams:
  trades: {columns: {ts: timestamp, sym: string, price: double, size: int}, time: ts, lateness: 2s, on_error: skip, partition_by: sym}
  rates: {columns: {ts: timestamp, rate: double}, time: ts, broadcast: true}
  checks: {columns: {ts: timestamp, device: string, ok: bool}, time: ts}
  fills: {columns: {ts: timestamp, account: int, fee: double}, time: ts, partition_by: [account, fee]}
tables:
  listings: {columns: {sym: string, sector: string}, key: [sym]}
windows:
  recent: {stream: trades, window: RANGE 1h, storage: disk, indexes: [{using: btree, columns: [sym, price]}]}
queries:
  - {name: sectors, sql: "SELECT t.sym, l.sector FROM trades t JOIN listings l ON t.sym = l.sym WHERE size >= 30", to: log}
  - {name: totals, sql: "SELECT sym, count(*) AS n, sum(size) AS volume FROM trades [RANGE UNBOUNDED] GROUP BY sym"}
  - {name: dearer, sql: "SELECT t.sym, count(*) AS n FROM trades t JOIN recent r ON r.sym = t.sym AND r.price > t.price"}
  - {name: euros, sql: "SELECT t.sym, t.price * r.rate AS price FROM trades t, rates [ROWS 1] r WHERE t.size >= 40"}
  - {name: down, sql: "SELECT device FROM checks [PARTITION BY device ROWS 1] WHERE NOT ok", alert: {by: [device], for: 45s}, to: log}
  - {name: repeats, sql: "SELECT account, fee, count(*) AS n FROM fills [RANGE 1h] GROUP BY account, fee HAVING count(*) > 1"}
  - {name: level, sql: "SELECT sym, price FROM trades WHERE sym = :sym AND price > :level", once: true}
views:
  - {name: bars, sql: "SELECT sym, sum(size) AS volume FROM trades OVER TIME(20s) GROUP BY sym"}
sinks:
  log: {webhook: {url_file: hook}, queue_size: 1MiB}
