# Debezium's events in Connect's JSON become a compacted topic of Avro rows. The column shipped was altered from bigint to timestamp.
version: 1
name: order-rows
source:
  topic: shop.public.orders
target:
  topic: order-rows
  configs:
    cleanup.policy: compact
  partitioner: murmur2
key:
  from:
    - debezium-json/key-source-1.connect.json
  to: debezium-json/key-target.avsc
  framing: connect
value:
  from:
    - debezium-json/source-1.connect.json
    - debezium-json/source-2.connect.json
  to: debezium-json/target.avsc
  framing: connect
  steps:
    - rename: after
      to: $
    - cast: shipped
      to: local-timestamp-micros
      unit: millis # of the bigint
    - drop: before
    - drop: source
    - drop: op
where: 'op != "m"'
tombstone_if: 'op == "d"'
examples:
  - name: an insert from before the column was altered
    from: debezium-json/source-1.connect.json
    key: {id: 7}
    in: {op: c, after: {id: 7, total: 19.99, shipped: 1769851800123}}
    out_key: {id: 7}
    out: {id: 7, total: 19.99, shipped: 2026-01-31T09:30:00.123}
  - name: an update from after that
    key: {id: 7}
    in: {op: u, after: {id: 7, total: 19.99, shipped: 2026-02-01T08:00:00.000001}}
    out: {shipped: 2026-02-01T08:00:00.000001}
  - name: a delete
    key: {id: 7}
    in: {op: d, before: {id: 7}}
    out: null
  - name: a truncate
    in: {op: t}
    expect: error
  - name: an update that leaves out a long note
    key: {id: 7}
    in: {op: u, after: {id: 7, total: 20.00, note: __debezium_unavailable_value}}
    expect: error
