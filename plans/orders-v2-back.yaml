# The way back from orders-v2.yaml, drafted with --reverse and then reviewed. It has the same two schemas.
version: 1
name: orders-v2-back
reverses: orders-v2
source:
  topic: orders-v2
target:
  topic: orders
value:
  from:
    - orders-v2/target.avsc
  to: orders-v2/source-1.avsc
  steps:
    - cast: customer_id
      to: string # was long; "007" returns as "7"
    - rename: item_count
      to: quantity
    - cast: total
      to: decimal(10,2) # was decimal(12,4); can fail
    - cast: status
      symbols:
        CANCELLED: VOID
    - rename: items[].quantity
      to: items[].qty
    - cast: items[].qty
      to: int # was long; can fail
    - drop: region # loses data
    - drop: email_domain # email still has it
    - add: coupon # orders-v2 drops it, so it does not return
      value: null
on_error: fail
examples:
  - name: a cancelled order
    in:
      order_id: ORD-1
      customer_id: 9007199254740993
      item_count: 2
      total: 19.9900
      status: CANCELLED
      email: buyer@Example.com
      items:
        - sku: A-1
          quantity: 2
      region: EU
    out:
      customer_id: '9007199254740993'
      quantity: 2
      total: 19.99
      status: VOID
      items:
        - qty: 2
      coupon: null
  - name: a total that only the new schema can hold is not rounded
    in:
      total: 19.9950
    expect: error
