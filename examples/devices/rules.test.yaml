rules: rules.yaml

tests:
  - name: a device is overheated from its first hot reading to its first cool one
    rows:
      - {at: 0s, readings: {device: fan-1, celsius: 55}}
      - {at: 1m, readings: {device: fan-1, celsius: 56}}
      - {at: 2m, readings: {device: fan-1, celsius: 60}}
      - {at: 3m, readings: {device: fan-1, celsius: 50}}
    expect:
      overheated:
        - {_ts: 1m, device: fan-1, max_celsius: 55}
        - {_ts: 3m, _op: "-", device: fan-1}

  - name: a device that stops is reported once, three minutes later
    rows:
      - {at: 0s, readings: [{device: pump-1, celsius: 70}, {device: pump-2, celsius: 70}]}
      - {at: 2m, readings: {device: pump-2, celsius: 70}}
    until: 4m59s
    expect:
      silent: [{_ts: 3m, device: pump-1}]

  - name: ten degrees within 90 seconds is a sudden rise
    rows:
      - {at: 0s, readings: {device: pump-1, celsius: 60}}
      - {at: 89s, readings: {device: pump-1, celsius: 70}}
    expect:
      sudden_rise: [{device: pump-1, was: 60, celsius: 70}]

  - name: a slower rise gives nothing
    rows:
      - {at: 0s, readings: {device: pump-1, celsius: 60}}
      - {at: 90s, readings: {device: pump-1, celsius: 70}}
    expect: nothing
