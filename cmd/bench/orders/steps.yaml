- coalesce: created_at
  from:
    - 'timestamp_millis(created_at_legacy)'
    - created_at
- cast: customer_id
  to: long
- rename: quantity
  to: item_count
- cast: total
  to: decimal(12,4)
- rename: shipping
  to: ship_to
- rename: items[].qty
  to: items[].quantity
- cast: priority
  to: long
- drop: coupon
