rules: rules.yaml

tests:
  - name: requests are counted by host and status
    rows:
      - {at: 0s, requests: [{host: shop, status: 200, bytes: 10}, {host: shop, status: 200, bytes: 5}]}
    until: 1m
    expect:
      traffic: [{host: shop, status: 200, requests: 2, bytes: 15}]
