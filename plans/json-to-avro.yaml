# Plain JSON, written with no registry, to Avro. The source schema exists only here:
# it says what the records hold, and a record that holds anything else is an error.
version: 1
name: json-to-avro
source:
  topic: payments-json
target:
  topic: payments-avro
value:
  framing: none
  from:
    - json-to-avro/source.json
  to: json-to-avro/target.avsc
  steps:
    - rename: id
      to: payment_id
    - cast: amount
      to: decimal(12,2)          # was any number; a third decimal place is an error
    - cast: status
      symbols: {paid: PAID, refunded: REFUNDED}
    - rename: paidAt
      to: paid_at
    - cast: paid_at
      to: timestamp-millis       # was RFC 3339 text
      round: down
    - rename: payer.email
      to: payer_email
    - drop: payer.ip             # loses data
on_error: dead_letter
examples:
  - in:
      id: 9007199254740993
      amount: 19.9
      status: paid
      paidAt: '2024-03-01T00:30:00.123456+01:00'
      payer: {email: ada@example.com, ip: 192.0.2.7}
      labels: {channel: web}
    out:
      payment_id: 9007199254740993
      amount: 19.90
      status: PAID
      paid_at: 2024-02-29T23:30:00.123Z
      payer_email: ada@example.com
      labels: {channel: web}
  - name: Avro has no absent fields, so those become null
    in: {id: 2, amount: 5, status: refunded, paidAt: '2024-03-01T00:00:00Z'}
    out: {payer_email: null, labels: null}
  - name: an amount is never rounded unless the plan says how
    in: {id: 3, amount: 0.125, status: paid, paidAt: '2024-03-01T00:00:00Z'}
    expect: error
