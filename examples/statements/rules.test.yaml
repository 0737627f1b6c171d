rules: rules.sql

tests:
  - name: an ask sees only the last three ticks, and always gets an answer
    rows:
      - {at: 1s, ticks: {sym: ACME, price: 20, size: 1}}
      - {at: 2s, ticks: {sym: ACME, price: 13, size: 10}}
      - {at: 3s, ticks: {sym: ACME, price: 11, size: 100}}
      - {at: 4s, ticks: {sym: ACME, price: 14, size: 1000}}
      - {at: 5s, asks: [{sym: ACME, above: 12}, {sym: BOLT, above: 12}]}
    expect:
      answers:
        - {sym: ACME, ticks: 2, volume: 1010}
        - {sym: BOLT, ticks: 0, volume: null}

  - name: a bar comes when its minute is over
    rows:
      - {at: 10s, ticks: {sym: ACME, price: 12, size: 100}}
      - {at: 50s, ticks: {sym: ACME, price: 12.5, size: 50}}
    until: 5m
    expect:
      bars: [{_ts: 1m, sym: ACME, open: 12, close: 12.5, volume: 150}]
      rising: [{_ts: 1m, gain: 0.5}]
