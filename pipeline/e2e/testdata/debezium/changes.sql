-- Each comment counts the records that follow in the table's topic. A delete is two: the event and a tombstone.

-- orders: 30 of the snapshot, then 20 + 2 + 20 + 10 + 10
SELECT add_orders(31, 50);
INSERT INTO orders (id, total, placed) VALUES (101, 0, '1969-12-31 23:59:59.999999');
INSERT INTO orders VALUES (
    102, -9999999999.99, 123456789012345678901234567890.000000000000000000001, '9999-12-31 23:59:59', '1900-01-01 00:00:00+00',
    '0001-01-01', '23:59:59.999999', '00000000-0000-0000-0000-000000000000', '[1.10, "\u00e9\n"]', '{NULL,"",😀}', '{}', '', 1500000000001
);
UPDATE orders SET shipped = 1772271000000 + id WHERE id BETWEEN 31 AND 50;
UPDATE orders SET total = total + 0.01, weight = NULL, updated = now() WHERE id % 5 = 0;
DELETE FROM orders WHERE id % 10 = 7;

-- This rewrites every row, and makes no event.
ALTER TABLE orders ALTER shipped TYPE timestamp USING timestamp 'epoch' + shipped * interval '1 millisecond';

-- orders: 10 + 11 + 4 + 1 + 3
SELECT add_orders(51, 60);
UPDATE orders SET shipped = timestamp '2026-04-01 12:00:00.000001' + id * interval '1 day' WHERE id BETWEEN 48 AND 58;
DELETE FROM orders WHERE id IN (2, 55);
SELECT add_orders(7, 7);
UPDATE orders SET id = 103 WHERE id = 4; -- a delete and an insert

-- documents: 7 + 7 + 1
CREATE VIEW noise AS SELECT n, md5(n::text) AS word FROM generate_series(1, 3000) AS n;
INSERT INTO documents (id, body) SELECT 1, string_agg(word, '') FROM noise;
INSERT INTO documents (id, content) SELECT 2, jsonb_agg(word) FROM noise;
INSERT INTO documents (id, scan) SELECT 3, decode(string_agg(word, ''), 'hex') FROM noise;
INSERT INTO documents (id, words) SELECT 4, array_agg(word) FROM noise;
INSERT INTO documents (id, pages) SELECT 5, array_agg(hashtext(word)) FROM noise;
INSERT INTO documents (id, readers) SELECT 6, array_agg(word::uuid) FROM noise;
INSERT INTO documents (id, labels) SELECT 7, hstore(array_agg(word), array_agg(word)) FROM noise;
UPDATE documents SET views = 1;
TRUNCATE documents;
