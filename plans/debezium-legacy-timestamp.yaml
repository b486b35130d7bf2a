# A column was a number of milliseconds, and became a timestamp. Since then the old
# values stand in a _legacy column beside it. The target has one timestamp for all.
version: 1
name: inventory-orders-v2
source:
  topic: dbserver.inventory.orders
target:
  topic: dbserver.inventory.orders-v2
value:
  from:
    - debezium-legacy-timestamp/source-1.avsc
    - debezium-legacy-timestamp/source-2.avsc
  to: debezium-legacy-timestamp/target.avsc
  steps:
    - coalesce: order_created_ts_ms
      from:
        - 'timestamp_millis(order_created_ts_ms_legacy)'
        - order_created_ts_ms
    - cast: order_created_ts_ms
      unit: millis # for source-1, where the column itself is the number
examples:
  - name: before the change
    from: debezium-legacy-timestamp/source-1.avsc
    in:
      order_created_ts_ms: 1700000000123
    out:
      order_created_ts_ms: 2023-11-14T22:13:20.123Z
  - name: an old row, updated after the change
    in:
      order_created_ts_ms_legacy: 1700000000123
    out:
      order_created_ts_ms: 2023-11-14T22:13:20.123Z
  - name: a new row
    in:
      order_created_ts_ms: 2026-01-31T09:30:00Z
    out:
      order_created_ts_ms: 2026-01-31T09:30:00Z
