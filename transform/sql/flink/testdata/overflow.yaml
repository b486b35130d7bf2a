version: 1
name: overflow
source:
  topic: overflow
target:
  topic: overflow-v2
value:
  from: [overflow/source-1.avsc]
  to: overflow/target.avsc
  steps:
    - {cast: n}
