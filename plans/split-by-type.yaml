# One record type of a mixed topic gets a topic of its own. Each other type is named and skipped,
# so a type that producers add later stops the job, and is not left out unseen.
version: 1
name: split-by-type
source:
  topic: order-events
target:
  topic: orders-shipped
value:
  - from: split-by-type/shipped.avsc
    to: split-by-type/shipped.avsc
  - from: split-by-type/created.avsc
    skip: true
examples:
  - from: split-by-type/shipped.avsc
    in: {order_id: ORD-1, carrier: DHL}
    out: {order_id: ORD-1, carrier: DHL}
  - from: split-by-type/created.avsc
    in: {order_id: ORD-1, total_cents: 1999}
    expect: filtered
