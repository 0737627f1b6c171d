rules:
  streams:
    events: {columns: {ts: timestamp, k: string, n: int}, time: ts}
    pings: {columns: {k: string}}
    beats: {columns: {ts: timestamp, k: string}, time: ts, idle: 10s}
  tables:
    owners: {columns: {k: string, owner: string}, key: [k]}
    rates: {columns: {since: timestamp, k: string, rate: int}, key: [k], time: since}
  windows:
    stored: {stream: events, window: RANGE 1m, storage: disk}
  views:
    - {name: total, sql: "SELECT sum(n) AS total FROM stored"}
  queries:
    - {name: plain, sql: "SELECT n FROM events"}
    - {name: ordered, sql: "SELECT ISTREAM(n) FROM events [RANGE 1m]"}
    - {name: held, sql: "SELECT ISTREAM(n, owner) FROM events [NOW] JOIN owners USING (k)"}
    - {name: owned, sql: "SELECT n, owner FROM events LEFT JOIN owners USING (k)"}
    - {name: priced, sql: "SELECT n, rate FROM events JOIN rates USING (k)"}
    - {name: listed, sql: "SELECT owner FROM owners"}
    - {name: counted, sql: "SELECT count(*) AS n FROM events [RANGE 1m]"}
    - {name: pinged, sql: "SELECT k FROM pings [RANGE 1m]"}
    - {name: stopped, sql: "SELECT DSTREAM(k) FROM beats [RANGE 1m]", from: warm}
    - {name: over, sql: "SELECT n, coalesce(:level, n) AS level FROM events WHERE n > :level", once: true}
tests:
  - name: a table's change is seen by the rows after it, and not by those before
    rows:
      - {at: 0s, owners: {k: a, owner: x}, events: {k: a, n: 1}}
      - {at: 1s, owners: {k: a, owner: y}}
      - {at: 2s, events: {k: a, n: 2}}
      - {at: 3s, owners: {k: a, _op: "-"}}
      - {at: 4s, events: {k: a, n: 3}}
    expect:
      owned: [{n: 1, owner: x}, {n: 2, owner: y}, {n: 3, owner: null}]
      held: [{n: 1, owner: x}, {n: 2, owner: y}]
      listed: [{_ts: 0s, owner: x}, {_ts: 1s, _op: "-", owner: x}, {_ts: 1s, owner: y}, {_ts: 3s, _op: "-", owner: y}]
  - name: a table with a time changes at that time
    rows:
      - {at: 0s, rates: [{k: a, rate: 1}, {since: 10s, k: a, rate: 2}]}
      - {at: 9s, events: {k: a, n: 1}}
      - {at: 10s, events: {k: a, n: 2}}
    expect:
      priced: [{n: 1, rate: 1}, {n: 2, rate: 2}]
  - name: the last instant is included
    rows: [{at: 5s, pings: [{k: a}, {k: b}], beats: {k: a}}]
    until: 65s
    expect:
      pinged: [{_ts: 5s, k: a}, {_ts: 5s, k: b}, {_ts: 65s, _op: "-", k: a}, {_ts: 65s, _op: "-", k: b}]
      stopped: {_ts: 65s}
  - name: and nothing after it
    rows: [{at: 5s, pings: {k: a}, beats: {k: a}}]
    until: 64.999s
    expect: {pinged: {k: a}, stopped: []}
  - name: a row that is behind the clock is not late for that
    rows: [{at: 1m, events: {ts: 1s, n: 1}}]
    expect: {ordered: {_ts: 1s}}
  - name: a row that is behind its stream is late, and only a plain filter sees it
    rows: [{at: 5s, events: {n: 1}}, {at: 6s, events: {ts: 4s, n: 2}}]
    expect: {ordered: {n: 1}, plain: [{n: 1}, {n: 2}]}
  - name: a row that is ahead of the clock waits for it
    rows: [{events: {ts: 1h, n: 1}}]
    expect: {ordered: [], plain: {_ts: 1h}}
  - name: a relation has its first value at the start
    rows: [{at: 10s, events: {n: 7}}]
    expect:
      counted: [{_ts: 0s, n: 0}, {_ts: 10s, _op: "-", n: 0}, {_ts: 10s, n: 1}]
      total: [{total: null}, {_op: "-", total: null}, {total: 7}]
  - name: which counts the rows at the start
    rows: [{events: {n: 7}}, {at: 1s, events: {ts: 0s, n: 8}}]
    expect: {counted: {_ts: 0s, n: 2}}
  - name: a row may be older than the start
    rows: [{events: {ts: -30s, n: 7}}]
    until: 1m
    expect: {counted: [{_ts: -30s, n: 1}, {_ts: 30s, _op: "-", n: 1}, {_ts: 30s, n: 0}]}
  - name: the first timestamp is the start
    rows: [{at: 2020-05-06 07:00:00, events: {n: 1}}, {at: 90s, EVENTS: {N: 2}}]
    expect: {plain: [{_ts: 0, n: 1}, {_ts: "2020-05-06T09:01:30+02:00", n: 2}]}
  - name: instances fire once, or expire
    start: 2030-01-01
    params:
      over: [{id: a, level: 1}, {id: b, level: 2.5}, {id: c, level: 2, expires: 2s}]
    rows: [{at: 1s, events: {n: 2}}, {at: 2s, events: {n: 3}}]
    expect:
      over: [{_id: a, n: 2, level: 1}, {_id: b, _ts: 2030-01-01 00:00:02, level: 2.5}]
  - name: a loose expectation leaves a strict one its result
    rows: [{events: [{n: 1}, {n: 2}]}]
    expect: {plain: [{}, {n: 1}]}
