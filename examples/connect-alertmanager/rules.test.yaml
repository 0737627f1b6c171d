rules: rules.yaml

tests:
  - name: a hot minute fires, and a cool reading resolves
    rows:
      - {at: 0s, readings: {device: pump, temp: 95}}
      - {at: 2m, readings: {device: pump, temp: 70}}
    expect:
      hot:
        - {_ts: 1m, device: pump}
        - {_ts: 2m, _op: "-", device: pump}
