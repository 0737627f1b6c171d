rules: rules.yaml

tests:
  - name: only the server's errors are failures
    rows:
      - {at: 0s, requests: {path: /old, status: 404}}
      - {at: 1s, requests: {path: /cart, status: 500}}
    expect:
      failed: [{path: /cart, status: 500}]
