-- The tables, and the rows that the connector's snapshot finds.
CREATE TABLE orders (
    id      bigint PRIMARY KEY,
    total   numeric(12, 2) NOT NULL,
    weight  numeric,
    placed  timestamp NOT NULL,
    updated timestamptz NOT NULL DEFAULT now(),
    due     date,
    cutoff  time,
    ref     uuid,
    details jsonb,
    tags    text[],
    sizes   integer[],
    source  text,
    shipped bigint -- milliseconds since 1970, until it is altered
);

CREATE FUNCTION add_orders(first integer, last integer) RETURNS void LANGUAGE sql AS $$
    INSERT INTO orders (id, total, weight, placed, updated, due, cutoff, ref, details, tags, sizes, source)
    SELECT n, (n - 20) * 19.99, round(n / 7.0, n % 9),
           timestamp '2026-01-31 10:30:00' + n * interval '1 hour 1 microsecond',
           timestamptz '2026-03-29 01:30:00.12+05:30' + n * interval '7 minutes',
           date '2026-02-01' + n, time '08:00' + n * interval '61.000001 seconds', md5(n::text)::uuid,
           jsonb_build_object('n', n, 'gift', n % 2 = 0, 'to', jsonb_build_array('Zoë "Z"', null)),
           ARRAY['a,b', 'tag ' || n], ARRAY[n, -n], 'web'
    FROM generate_series(first, last) AS n
$$;

SELECT add_orders(1, 30);
UPDATE orders SET shipped = 1769851800123 + id * 86400000 WHERE id % 3 > 0;

-- PostgreSQL keeps these values out of the row once they are large, and leaves them out of an update that does not change them.
CREATE EXTENSION hstore;
CREATE TABLE documents (
    id      integer PRIMARY KEY,
    views   integer NOT NULL DEFAULT 0,
    body    text,
    content jsonb,
    scan    bytea,
    words   text[],
    pages   integer[],
    readers uuid[],
    labels  hstore
);
