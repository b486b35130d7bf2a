version: 1
name: versions
source:
  topic: versions
target:
  topic: versions-v2
value:
  from: [versions/source-1.avsc, versions/source-2.avsc]
  to: versions/target.avsc
  steps:
    - {cast: customer}
    - {rename: qty, to: count}
    - {coalesce: created, from: ['timestamp_millis(created_legacy)', created]}
    - {cast: created, unit: millis}
    - {rename: 'items[].qty', to: 'items[].quantity'}
    - {drop: 'items[].note'}
    - {add: 'items[].gift', value: false}
    - {add: 'items[].origin', value: "it's"}
    - {rename: ship.city, to: ship.town}
    - {rename: bill.zip, to: bill_zip}
    - {drop: bill.city}
    - {drop: extra}
    - {add: region, value: EU}
    - {add: tags, value: [old, migrated]}
