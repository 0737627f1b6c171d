rules:
  streams:
    trades: {columns: {ts: timestamp, sym: string(4), price: double}, time: ts}
  queries:
    - {name: held, sql: "SELECT sym FROM trades [RANGE 1m]"}
    - {name: over, sql: "SELECT sym FROM trades WHERE price > :level"}
start: 5m
tests:
  - name: rows
    rows:
      - {at: 10, trade: {sym: A}}
      - {at: 9s, trades: {prise: 1, sym: TOOLONG, ts: null}}
      - {at: 8s, trades: {price: cheap, PRICE: 1, sym: }}
      - {at: soon, held: {sym: A}, trades: 5}
      - {trades: {price: 1, Price: 2, _op: "-"}}
    untill: 1m
    expect: {}
  - name: results
    expect:
      helt: []
      trades: []
      over: []
      held: [{_ts: 1m}, {_id: a, _op: x, sim: A}]
      HELD: []
  - name: results
    params: {held: [], over: [{id: a, level: high}, {id: b}]}
    expect: {held: }
  - {rows: {trades: {}}, until: 300000d, expects: nothing}
  - {name: no stream, rows: [{at: 1s, sym: A}], expect: nothing}
