rules: rules.yaml

tests:
  - name: a trade with no quote and no listing is kept
    rows:
      - trades: {sym: NEW, price: 5, size: 1}
    expect:
      enriched: [{sym: NEW, sector: null, bid: null, ask: null}]
      outside_spread: []

  - name: a trade sees the quote from before it, even if that arrives after it
    rows:
      - {at: 0s, quotes: {sym: COG, bid: 12, ask: 13}}
      - {at: 5s, trades: {sym: COG, price: 12.5, size: 1}}
      - {at: 6s, quotes: {ts: 4s, sym: COG, bid: 14, ask: 15}}
    expect:
      enriched: [{sector: machinery, bid: 14}]
      outside_spread: [{_ts: 5s, price: 12.5, bid: 14, ask: 15}]

  - name: the bid passes a large trade within five seconds
    rows:
      - {at: 0s, trades: {sym: COG, price: 12.5, size: 1000}}
      - {at: 2s, quotes: {sym: COG, bid: 12.6, ask: 12.7}}
      - {at: 5s, quotes: {sym: COG, bid: 12.8, ask: 12.9}}
    expect:
      bid_passed_trade: [{bid: 12.6, seconds_later: 2s}]
