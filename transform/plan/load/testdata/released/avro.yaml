# Every key, step and cast option of version 1 but `review`, which keeps a plan from running.
version: 1
name: orders-v2
source:
  topic: orders
  since: 2020-01-01T00:00:00Z
  until: 2030-01-01T00:00:00+01:00
target:
  topic: orders-v2
  partitions: 6
  replication: 3
  configs: {retention.ms: -1}
  subject: orders-new
  shared: true
  partitioner: crc32
key:
  from: [key-1.avsc]
  to: key-2.avsc
  steps:
    - rename: id
      to: order_id
value:
  from: [order-1.avsc, order-2.avsc]
  to: order-3.avsc
  framing: registry
  unknown: fail
  steps:
    - rename: items[].qty
      to: items[].quantity
    - coalesce: created
      from: ['timestamp_millis(created_legacy)', created]
    - cast: created
      unit: millis
      if_null: 1970-01-01T00:00:00Z
    - set: domain
      expr: 'lower(split(email, "@")[1])'
    - drop: email
    - add: region
      value: EU
    - cast: total
      to: decimal(9,2)
      round: half_even
    - cast: status
      symbols: {VOID: CANCELLED}
    - cast: due
      format: 'dd.MM.yyyy HH:mm'
      zone: Europe/Berlin
    - cast: token
      encoding: hex
where: 'email != "test@example.com"'
tombstone_if: 'email == "gone@example.com"'
on_error: dead_letter
max_dead_letters: 10
examples:
  - name: an order from before regions
    from: order-1.avsc
    key: {id: 1}
    in: {email: a@Example.com, items: [], created: 5, total: 1.005, status: VOID, due: '01.07.2026 12:00', token: ff}
    out: {domain: example.com, region: EU, status: CANCELLED}
    out_key: {order_id: 1}
  - from: order-1.avsc
    key: {id: 2}
    in: {email: test@example.com, items: [], created: 5, total: 1, status: NEW, due: '01.07.2026 12:00', token: ff}
    expect: filtered
