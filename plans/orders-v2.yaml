# Renames, casts and a drop, at the top level and inside an array.
version: 1
name: orders-v2
source:
  topic: orders
target:
  topic: orders-v2
value:
  from:
    - orders-v2/source-1.avsc
  to: orders-v2/target.avsc
  steps:
    - cast: customer_id
      to: long # was string; can fail
    - rename: quantity
      to: item_count
    - cast: total
      to: decimal(12,4) # was decimal(10,2)
    - cast: status
      symbols:
        VOID: CANCELLED
    - set: email_domain
      expr: 'lower(split(email, "@")[1])'
    - rename: items[].qty
      to: items[].quantity
    - add: region
      value: EU
    - drop: coupon # loses data
where: 'status != "TEST"'
on_error: fail
examples:
  - name: a voided order
    in:
      order_id: ORD-1
      customer_id: 9007199254740993
      quantity: 2
      total: 19.99
      status: VOID
      email: buyer@Example.com
      items:
        - sku: A-1
          qty: 2
      coupon: SPRING
    out:
      customer_id: 9007199254740993
      item_count: 2
      total: 19.9900
      status: CANCELLED
      email_domain: example.com
      items:
        - quantity: 2
      region: EU
  - name: test orders stay behind
    in:
      status: TEST
    expect: filtered
  - name: a customer id that is no number
    in:
      customer_id: n/a
      email: buyer@example.com
    expect: error
