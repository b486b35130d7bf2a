# Debezium's change events become the rows themselves, and its deletes become tombstones.
version: 1
name: customers
source:
  topic: dbserver.inventory.customers
target:
  topic: customers
  configs:
    cleanup.policy: compact
value:
  from:
    - debezium-flatten/source-1.avsc
  to: debezium-flatten/target.avsc
  steps:
    - rename: after
      to: $
    - cast: updated_at
      to: timestamp-micros # was ISO 8601 text; can fail
    - rename: source.ts_ms
      to: committed_at
    - cast: committed_at
      unit: millis
    - drop: before # loses data
    - drop: source # all but ts_ms
    - drop: op
    - drop: ts_ms
tombstone_if: 'op == "d"'
examples:
  - name: an insert
    in:
      op: c
      after:
        id: 7
        email: buyer@example.com
        born: 1990-05-17
        updated_at: 2026-01-31T10:30:00.000001+01:00
      source:
        ts_ms: 1769851800000
    out:
      id: 7
      born: 1990-05-17
      updated_at: 2026-01-31T09:30:00.000001Z
      committed_at: 2026-01-31T09:30:00Z
  - name: a delete
    in:
      op: d
      before:
        id: 7
    out: null
