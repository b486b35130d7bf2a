version: 1
name: mirror
source:
  topic: mirror
target:
  topic: mirror-v2
  configs: {cleanup.policy: compact}
value:
  from: [mirror/source-1.avsc]
  to: mirror/target.avsc
  steps:
    - {cast: id}
