# Many price alerts from one template. A million of them would load the same way.

streams:
  trades:
    columns:
      ts: timestamp
      sym: string
      price: double
      size: int
    time: ts

queries:
  # Each row of above.csv is one instance, with its own id, :sym and :level.
  # The SQL does not use the column "desk", so that comes back in each result as a tag.
  - name: above
    sql: SELECT sym, price FROM trades WHERE sym = :sym AND price > :level
    params: above.csv

  # A few instances can be written in place. An expression is indexed as a column is.
  - name: block_trade
    sql: |
      SELECT sym, price, size, price * size AS worth
      FROM trades
      WHERE price * size BETWEEN :least AND :most
    params:
      - {id: large, least: 50000, most: 249999.99}
      - {id: huge, least: 250000, most: 1e9}
