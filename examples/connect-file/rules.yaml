# Follows a log, and appends its failed requests to another file. Start it with
#   eddyq serve rules.yaml
# and then add a line:
#   echo '{"ts":"2026-03-04T09:30:00Z","path":"/pay","status":502}' >> access.log
streams:
  requests:
    columns: {ts: timestamp, path: string, status: int}
    time: ts
    source:
      file: {path: access.log}

queries:
  - {name: failed, sql: "SELECT path, status FROM requests WHERE status >= 500", to: [failures]}

sinks:
  failures:
    file: {path: failures.ndjson}
