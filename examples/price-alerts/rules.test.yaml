rules: rules.yaml

tests:
  - name: a price must be over the level, not at it
    rows:
      - {at: 1s, trades: {sym: COG, price: 12.70, size: 1}}
      - {at: 2s, trades: {sym: COG, price: 13, size: 1}}
    expect:
      above: [{_id: a1, _ts: 2s, price: 13}]
      block_trade: []

  - name: a block trade falls in one band
    rows:
      - trades: [{sym: GEAR, price: 250, size: 200}, {sym: GEAR, price: 250, size: 1000}]
    expect:
      block_trade:
        - {_id: large, worth: 50000}
        - {_id: huge, worth: 250000}
