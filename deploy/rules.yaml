# A first rule file for the service. `eddyq infer FILE` declares a stream from a sample of your own rows.

streams:
  events:
    columns: {level: string, message: string}

queries:
  - name: errors
    sql: SELECT message FROM events WHERE level = 'error'
