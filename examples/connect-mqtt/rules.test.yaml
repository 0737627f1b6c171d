rules: rules.yaml

tests:
  - name: only a reading over 80 is hot
    rows:
      - {at: 0s, readings: {device: pump-1, celsius: 80}}
      - {at: 1s, readings: {device: pump-1, celsius: 81}}
    expect:
      hot: [{device: pump-1, celsius: 81}]
