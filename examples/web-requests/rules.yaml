# The health of some web services, from their access log.

streams:
  requests:
    columns: {ts: timestamp, service: string, status: int, ms: double}
    time: ts

queries:
  # One row for each service and minute, when the minute is over.
  - name: per_minute
    sql: |
      SELECT RSTREAM(service, count(*) AS requests, count(*) FILTER (WHERE status >= 500) AS errors, median(ms) AS median_ms)
      FROM requests [RANGE 1m SLIDE 1m] GROUP BY service

  # The relation changes with every request. The alert gives one + when a service has been in it for 30 seconds,
  # and one - when it leaves. The floor on count(*) keeps a single error on a quiet service from firing.
  - name: failing
    sql: |
      SELECT service, count(*) AS requests, count(*) FILTER (WHERE status >= 500) AS errors
      FROM requests [RANGE 1m] GROUP BY service
      HAVING count(*) >= 3 AND 2 * count(*) FILTER (WHERE status >= 500) >= count(*)
    alert: {for: 30s}

  # Each request against the five minutes before it, reported at most once a minute for a service.
  - name: slow
    sql: |
      SELECT r.service, r.ms, round(avg(w.ms)) AS usual_ms
      FROM requests r JOIN requests [RANGE 5m PRECEDING] w ON w.service = r.service
      HAVING r.ms > 3 * avg(w.ms)
    throttle: {by: [service], every: 1m}
