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
