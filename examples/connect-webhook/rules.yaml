# Large orders, posted to a web server and signed. Point url at yours, and then in this folder:
#
#   eddyq serve rules.yaml
#   curl --data-binary @orders.csv localhost:8339/v1/streams/orders

streams:
  orders:
    columns: {ts: timestamp, shop: string, amount: double}
    time: ts

queries:
  - name: large
    sql: SELECT shop, amount FROM orders WHERE amount > 1000
    to: [backoffice]

sinks:
  backoffice:
    webhook:
      url: http://localhost:8080/orders
      secret_file: signing-key.txt   # replace it with a random one, such as `openssl rand -hex 32` prints
      headers: {X-Shop: "{shop}"}    # so each request is for one shop
