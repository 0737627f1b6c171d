rules: rules.yaml

# A key that starts with x- can hold anchors.
x-denied: &denied {ip: 10.0.0.9, outcome: denied}

tests:
  - name: only a success from outside the network is reported
    rows:
      - logins:
          - {account: inside, ip: 10.1.2.3, outcome: ok}
          - {account: refused, ip: 203.0.113.7, outcome: denied}
          - {account: outside, ip: 203.0.113.7, outcome: ok, agent: Curl/8.5}
    expect:
      outside_network: [{account: outside}]
      scripted_client: [{_id: curl, account: outside}]

  - name: a success follows failures of two accounts
    rows:
      - {at: 0s, logins: {<<: *denied, account: a}}
      - {at: 5s, logins: {<<: *denied, account: b}}
      - {at: 9s, logins: {ip: 10.0.0.9, outcome: ok, account: c}}
    expect:
      success_after_guessing: [{_ts: 9s, account: c, tried_first: a, tried_next: b}]

  - name: one account that mistypes twice is not guessing
    rows:
      - {at: 0s, logins: {<<: *denied, account: a}}
      - {at: 5s, logins: {<<: *denied, account: a}}
      - {at: 9s, logins: {ip: 10.0.0.9, outcome: ok, account: a}}
    expect: nothing
