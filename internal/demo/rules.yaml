# The rules of `eddyq demo`. The demo makes up the listings and each template's instances.

streams:
  trades:
    columns:
      sym: string
      price: double
      size: int
      momentum: double    # how strongly the price is trending, from 0 to 100
      volatility: double  # how widely it swings, likewise
      activity: double    # how heavily it is traded, likewise
  quotes:
    columns: {sym: string, bid: double, ask: double}
  news:                   # a careless feed: some of its rows come late, and some cannot be read
    columns: {ts: timestamp, sym: string, sentiment: double}
    time: ts
    lateness: 2s
    on_error: skip

tables:
  listings:
    columns: {sym: string, sector: string}
    key: [sym]

queries:
  - name: price_alert
    description: A stock trades above a customer's level.
    sql: SELECT sym, price FROM trades WHERE sym = :sym AND price > :level

  - name: range_alert
    description: A stock dips into the range in which a customer would buy.
    sql: SELECT sym, price FROM trades WHERE sym = :sym AND price BETWEEN :low AND :high

  - name: breakout_screen
    description: A liquid stock is trending, swinging and heavily traded, all at once.
    sql: |
      SELECT sym, price, momentum, volatility, activity
      FROM trades
      WHERE price >= :min_price AND size >= :min_size
        AND momentum > :momentum AND volatility > :volatility AND activity > :activity

  - name: trade_through
    description: A large trade is well above an offer of the last second.
    sql: |
      SELECT t.sym, t.price, t.size, q.ask
      FROM trades t JOIN quotes [RANGE 1s] q ON t.sym = q.sym
      WHERE t.sym = :sym AND t.size >= :min_size AND t.price > 1.005 * q.ask

  - name: block_trade
    description: A trade worth over two million, with its sector.
    sql: |
      SELECT t.sym, l.sector, t.price, t.size
      FROM trades t JOIN listings l ON t.sym = l.sym
      WHERE t.price * t.size > 2e6

  - name: heavy_volume
    description: A stock has been heavily traded for five seconds on end.
    sql: |
      SELECT sym, sum(size) AS volume
      FROM trades [RANGE 10s]
      GROUP BY sym HAVING sum(size) > 140000
    alert: {for: 5s}

  - name: largest_trades
    description: The ten largest trades of the last ten seconds.
    sql: |
      SELECT sym, price, size
      FROM trades [RANGE 10s]
      WHERE size >= 5000 ORDER BY size DESC LIMIT 10

  - name: bad_news
    description: A story is very bad for a stock.
    sql: SELECT sym, sentiment FROM news WHERE sentiment < -0.8

views:
  - name: bars
    description: Each stock's open, high, low, close and volume, every ten seconds.
    sql: |
      SELECT RSTREAM(sym, window_start() AS start, first(price) AS open, max(price) AS high,
        min(price) AS low, last(price) AS close, sum(size) AS volume)
      FROM trades [RANGE 10s SLIDE 10s] GROUP BY sym
    retain: 1h
