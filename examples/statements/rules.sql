-- Definitions as statements. They mean the same as their YAML.

CREATE INPUT STREAM ticks (ts timestamp, sym string(4), price double, size int) TIME ts;
CREATE INPUT STREAM asks (ts timestamp, sym string(4), above double) TIME ts;

-- The last three ticks of each symbol. The index changes speed, never a result.
CREATE MATERIALIZED WINDOW recent AS ticks [SIZE 3 TUPLES PARTITION BY sym];
CREATE INDEX by_price ON recent USING BTREE (sym, price);

-- Each ask gets one answer from the window. OUTER JOIN keeps an ask that matches nothing.
SELECT input.sym, above, count(current.price) AS ticks, sum(current.size) AS volume
FROM asks OUTER JOIN recent
WHERE current.sym == input.sym AND current.price > above
INTO answers;

-- One bar for each symbol and minute.
CREATE VIEW bars AS
SELECT sym, first(price) AS open, last(price) AS close, sum(size) AS volume
FROM ticks OVER TIME(1m) GROUP BY sym;

-- A view is read like a stream, in the same instant.
SELECT sym, close - open AS gain FROM bars WHERE close > open INTO rising;
