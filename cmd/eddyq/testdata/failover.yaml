# The rules of TestClusterOutlastsFaults, which adds the sink.
streams:
  trades:
    columns: {ts: timestamp, sym: string, n: int, account: int, currency: string, price: int}
    time: ts
    partition_by: sym
  rates:
    columns: {ts: timestamp, currency: string, rate: int}
    time: ts
    broadcast: true
tables:
  accounts: {columns: {id: int, tier: int}, key: [id]}
windows:
  past: {stream: trades, window: RANGE 20 SECONDS, storage: disk}
views:
  - {name: every, sql: "SELECT sym, n FROM trades"}
  - {name: bars, sql: "SELECT sym, count(*) AS trades, sum(price) AS total FROM trades OVER TIME(5s) GROUP BY sym"}
  - {name: totals, sql: "SELECT sym, count(*) AS trades FROM trades [RANGE UNBOUNDED] GROUP BY sym"}
  - {name: tiered, sql: "SELECT t.n, a.tier FROM trades t JOIN accounts a ON a.id = t.account"}
  - {name: converted, sql: "SELECT t.n, t.price * r.rate AS worth FROM trades t JOIN rates [PARTITION BY currency ROWS 1] r ON r.currency = t.currency"}
  - {name: repeated, sql: "SELECT t.n, p.n AS earlier FROM trades t JOIN past p ON p.sym = t.sym AND p.account = t.account AND p.n < t.n"}
queries:
  - {name: above, sql: "SELECT sym, n FROM trades WHERE sym = :sym AND price > :level", to: [hook]}
  - name: dear
    sql: SELECT sym, price FROM trades [PARTITION BY sym ROWS 1] WHERE price > 40
    alert: {by: [sym], for: 2s}
    to: [hook]
