rules: rules.yaml

tests:
  - name: only a payment over 1000 is large
    rows:
      - {at: 0s, payments: {card: c-17, amount: 1000}}
      - {at: 1s, payments: {card: c-23, amount: 1001}}
    expect:
      large: [{card: c-23, amount: 1001}]
