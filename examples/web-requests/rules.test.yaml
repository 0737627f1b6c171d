rules: rules.yaml

x-error: &error {service: cart, status: 503, ms: 40}

tests:
  - name: three errors fire after 30 seconds, and resolve when they leave the window
    rows:
      - {at: 10s, requests: [*error, *error, *error]}
    until: 5m
    expect:
      failing:
        - {_ts: 40s, service: cart, errors: 3}
        - {_ts: 1m10s, _op: "-", service: cart}
      per_minute: [{_ts: 1m, requests: 3, errors: 3, median_ms: 40}]

  - name: two errors on a quiet service do not fire
    rows:
      - {at: 10s, requests: [*error, *error]}
    until: 5m
    expect:
      failing: []

  - name: a second slow request within a minute is not reported
    rows:
      - {at: 0s, requests: {service: cart, status: 200, ms: 10}}
      - {at: 10s, requests: {service: cart, status: 200, ms: 100}}
      - {at: 20s, requests: {service: cart, status: 200, ms: 1000}}
    expect:
      slow: [{_ts: 10s, ms: 100, usual_ms: 10}]
