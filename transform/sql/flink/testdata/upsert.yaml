version: 1
name: upsert
source:
  topic: upsert
target:
  topic: upsert-v2
  configs: {cleanup.policy: compact}
value:
  from: [upsert/source-1.avsc]
  to: upsert/target.avsc
  steps:
    - {rename: after, to: $}
    - {drop: op}
    - {rename: at, to: at}
where: 'after.plan != "test"'
tombstone_if: 'op == "d"'
