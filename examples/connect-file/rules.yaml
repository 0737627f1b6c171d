# Follows a log, and appends its failed requests to another file. Start it with
#   eddyq serve rules.yaml
# and then add a line:
#   echo '{"path":"/pay","status":502}' >> access.log
streams:
  requests:
    columns: {path: string, status: int}
    source:
      file: {path: access.log}

queries:
  - {name: failed, sql: "SELECT path, status FROM requests WHERE status >= 500", to: [failures]}

sinks:
  failures:
    file: {path: failures.ndjson}
