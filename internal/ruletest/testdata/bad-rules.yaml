rules:
  streams: {s: {columns: {price: double}}}
  queries: [{name: q, sql: SELECT prise FROM s}]
tests:
  - {name: the rest is still checked, until: later, expect: {q: []}}
