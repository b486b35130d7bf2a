# Loose types become strict ones, and two fields move into a record.
# A payment that does not fit goes to payments-v2.dlq, and the job goes on.
version: 1
name: payments-v2
source:
  topic: payments
target:
  topic: payments-v2
value:
  from:
    - payments-v2/source-1.avsc
  to: payments-v2/target.avsc
  steps:
    - cast: id
      to: uuid # can fail
    - rename: amount
      to: amount.value
    - cast: amount.value
      to: decimal(18,2)
      round: half_even # sums of doubles, such as 0.30000000000000004
    - rename: currency
      to: amount.currency
    - cast: amount.currency
      symbols:
        EURO: EUR
    - cast: paid_at
      format: 'dd.MM.yyyy HH:mm:ss'
      zone: Europe/Berlin
    - coalesce: fee
      from:
        - 'fee_cents * 0.01'
        - '0'
on_error: dead_letter
max_dead_letters: 1000
examples:
  - in:
      id: 0b9f6c1e-52d4-4f0a-9c3b-7e8a1d2f4b60
      amount: 0.30000000000000004
      currency: EURO
      paid_at: 01.07.2026 14:00:00
      card_last4: 0042
      fee_cents: 29
    out:
      amount:
        value: 0.30
        currency: EUR
      paid_at: 2026-07-01T12:00:00Z
      card_last4: 0042
      fee: 0.29
  - name: a time that the clocks skipped
    in:
      id: 0b9f6c1e-52d4-4f0a-9c3b-7e8a1d2f4b60
      currency: EUR
      paid_at: 29.03.2026 02:30:00
    expect: error
