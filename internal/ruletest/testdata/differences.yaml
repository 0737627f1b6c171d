rules:
  limits: {instant_results: 30}
  streams:
    s: {columns: {ts: timestamp, k: string, n: double}, time: ts}
  queries:
    - {name: all, sql: "SELECT k, n FROM s"}
    - {name: held, sql: "SELECT n FROM s [RANGE 1m]"}
    - {name: pairs, sql: "SELECT a.n FROM s [NOW] a, s [NOW] b WHERE a.k = 'pair'"}
    - {name: over, sql: "SELECT n FROM s WHERE n > :level", params: [{id: a, level: 10}, {id: b, level: 20}]}
tests:
  - name: a value, a time, an instance and an op
    rows: [{at: 1s, s: [{k: a, n: 1}, {k: b, n: 15}]}]
    expect:
      all: [{k: b, n: 15.000001}, {_ts: 0s, k: a}]
      over: {_id: b}
      held: [{n: 1}, {_op: "-", n: 15}]
  - name: too few
    rows: [{s: {n: 1}}]
    expect: {all: [{n: 1}, {n: 1}]}
  - name: null is not the empty string
    rows: [{s: {k: ""}}]
    expect: {all: {k: null}}
  - name: silence
    rows: [{s: {k: "\e[2J", n: 11}}]
    until: 1h
    expect: nothing
  - name: a late row
    rows: [{at: 5s, s: [{n: 1}, {ts: 4s, n: 2}]}]
    expect: {held: [{n: 1}, {n: 2}]}
  - name: a query that fails is not silent
    rows: [{s: [&p {k: pair}, *p, *p, *p, *p, *p]}]
    expect: {pairs: []}
  - name: too many to list
    rows: [&step {s: [&r {}, *r, *r, *r, *r, *r]}, *step, *step, *step]
    expect: {all: []}
  - name: texts that look alike
    rows: [{s: {k: "e\u0301"}}]
    expect: {all: {k: é}}
