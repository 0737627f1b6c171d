rules: rules.yaml

tests:
  - name: an order is large from 1000
    rows:
      - {at: 0s, orders: {shop: york, total: 999}}
      - {at: 1s, orders: {shop: york, total: 1000}}
    expect:
      large: [{shop: york, total: 1000}]
