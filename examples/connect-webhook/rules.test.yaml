rules: rules.yaml

tests:
  - name: only an order over 1000 is large
    rows:
      - {at: 0s, orders: [{shop: north, amount: 1000}, {shop: south, amount: 1001}]}
    expect:
      large: [{shop: south, amount: 1001}]
