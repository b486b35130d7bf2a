# More partitions, and nothing else. With no `key` and no `value` the bytes are copied, whatever they hold.
version: 1
name: repartition
source:
  topic: clicks
target:
  topic: clicks-24
  partitions: 24
  partitioner: crc32             # the producers use librdkafka
examples:
  - key: user-1
    in: any bytes at all
    out_key: user-1
    out: any bytes at all
  - name: a tombstone stays one
    key: user-1
    in: null
    out: null
