# Protobuf to Protobuf. Fields and enum symbols are matched by name, so those whose
# numbers changed need no step, and region, which reuses coupon's number, is not a rename.
version: 1
name: protobuf-orders
source:
  topic: orders-proto
target:
  topic: orders-proto-v2
value:
  from:
    - protobuf-orders/source.proto#Order
  to: protobuf-orders/target.proto#Order
  steps:
    - rename: quantity
      to: item_count
    - rename: items[].qty
      to: items[].quantity
    - rename: created_ms
      to: created_at
    - cast: created_at
      unit: millis
    - cast: customer_id
      to: long                   # was string; can fail
    - cast: total
      to: decimal(12,4)          # was decimal(10,2); lossless
    - cast: status
      symbols: {VOID: CANCELLED}
    - add: region
      value: EU
    - drop: coupon               # loses data
examples:
  - in:
      customer_id: '1042'
      quantity: 2
      total: 19.99
      status: VOID
      created_ms: 1700000000123
      items:
        - {sku: MUG-1, qty: 2}
    out:
      customer_id: 1042
      item_count: 2
      total: 19.9900
      status: CANCELLED
      created_at: 2023-11-14T22:13:20.123Z
      region: EU
      items:
        - {sku: MUG-1, quantity: 2}
  - name: an optional field that holds zero keeps it
    in: {customer_id: '7', loyalty_points: 0}
    out: {loyalty_points: 0}
  - name: one that is absent stays absent
    in: {customer_id: '7'}
    out: {loyalty_points: null}
  - name: a plain string that was never set is empty, which is no number
    in: {order_id: ORD-1}
    expect: error
