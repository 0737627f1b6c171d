# Two streams and a table. The files are merged by time, and every query shares one copy of each row.

streams:
  trades:
    columns: {ts: timestamp, sym: string, price: double, size: int}
    time: ts
  quotes:
    columns: {ts: timestamp, sym: string, bid: double, ask: double}
    time: ts
    lateness: 2s # one quote in the file is a second out of order

tables:
  listings:
    columns: {sym: string, sector: string}
    key: [sym]
    file: listings.csv

queries:
  # trades has no window, so each trade gives one result, with the quotes and the table as they then stand.
  # The left joins keep a trade that has no quote yet, or no listing.
  - name: enriched
    sql: |
      SELECT t.sym, l.sector, t.price, q.bid, q.ask
      FROM trades t
      LEFT JOIN quotes [PARTITION BY sym ROWS 1] q ON q.sym = t.sym
      LEFT JOIN listings l ON l.sym = t.sym

  - name: outside_spread
    description: A trade below the latest bid or above the latest ask.
    sql: |
      SELECT t.sym, t.price, q.bid, q.ask
      FROM trades t JOIN quotes [PARTITION BY sym ROWS 1] q ON q.sym = t.sym
      WHERE t.price NOT BETWEEN q.bid AND q.ask

  # With a window on both sides, a row of either stream can complete a pair. ISTREAM gives each pair once.
  - name: bid_passed_trade
    description: Within five seconds of a large trade, the bid is above its price.
    sql: |
      SELECT ISTREAM(t.sym, t.price, q.bid, q.ts - t.ts AS seconds_later)
      FROM trades [RANGE 5s] t JOIN quotes [RANGE 5s] q ON q.sym = t.sym
      WHERE t.size >= 1000 AND q.ts > t.ts AND q.bid > t.price
