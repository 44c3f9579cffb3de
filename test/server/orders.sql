-- The table of docs/clusters.md, and rows for it.
CREATE TABLE orders (
    id integer PRIMARY KEY, store text, channel text, amount float8, items integer, returned boolean);

CREATE VIEW all_orders AS
SELECT id, 'store ' || id % 5 AS store, channel, amount, items,
       amount + 10 * items + 30 * (channel = 'web')::integer + id * 31 % 41 > 110 AS returned
FROM generate_series(1, 6000) id,
     LATERAL (VALUES ((ARRAY['web', 'shop', 'phone'])[id % 3 + 1], id * 37 % 101 + 0.5::float8,
                      id % 7)) AS made (channel, amount, items);
CREATE VIEW past_orders AS SELECT * FROM all_orders WHERE id <= 4000;
CREATE VIEW future_orders AS SELECT * FROM all_orders WHERE id > 4000;
