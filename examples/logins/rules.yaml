# Detection rules over a log of sign-ins by service accounts.

streams:
  logins:
    columns:
      ts: timestamp
      account: string
      ip: string
      outcome: string
      agent: string
    time: ts

queries:
  # Plain filters keep no state, and answer as each row arrives.
  - name: outside_network
    sql: SELECT account, ip FROM logins WHERE outcome = 'ok' AND NOT in_cidr(ip, '10.0.0.0/8')

  - name: scripted_client
    sql: SELECT account, ip, agent FROM logins WHERE starts_with(lower(agent), :prefix)
    params:
      - {id: curl, prefix: curl/}
      - {id: wget, prefix: wget/}

  # A sequence is a self-join: a success, after two different accounts have failed from its address within a minute.
  - name: success_after_guessing
    sql: |
      SELECT s.account, s.ip, a.account AS tried_first, b.account AS tried_next
      FROM logins s
      JOIN logins [RANGE 1m] a ON a.ip = s.ip AND a.outcome = 'denied'
      JOIN logins [RANGE 1m] b ON b.ip = s.ip AND b.outcome = 'denied'
      WHERE s.outcome = 'ok' AND a.ts < b.ts AND a.account <> b.account
