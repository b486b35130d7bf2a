# Orders have their id as a string key, or no key at all. The copies have the customer's id as a
# string key, so that each customer's orders share a partition. The values keep their schema.
version: 1
name: rekey-by-field
source:
  topic: orders
target:
  topic: orders-by-customer
  partitioner: murmur2           # where Java's producer will send the same keys
key:
  from: plain:string
  to: plain:string
  steps:
    - set: $
      expr: 'string($value.customer_id)'
    - drop: $                    # the old key; the value has it too
value:
  from: rekey-by-field/order.avsc
  to: rekey-by-field/order.avsc
examples:
  - key: ORD-1
    in: {order_id: ORD-1, customer_id: 42, total_cents: 1999}
    out_key: '42'
    out: {order_id: ORD-1}
  - name: a record with no key gets one
    in: {order_id: ORD-2, customer_id: 7, total_cents: 500}
    out_key: '7'
    out: {order_id: ORD-2}
  - name: a tombstone has no customer to make a key of
    key: ORD-1
    in: null
    expect: error
