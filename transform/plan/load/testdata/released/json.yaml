version: 1
name: clicks-v2
source: {topic: clicks}
target: {topic: clicks-v2}
value:
  from: [click-1.json]
  to: click-2.json
  framing: none
  unknown: drop
  steps:
    - cast: user
    - rename: url
      to: page.url
