version: 1
name: events-v2
source: {topic: events}
target: {topic: events-v2, subject_strategy: topic_record}
value:
  - from: ['events-1.proto#Paid']
    to: events-2.proto#Paid
    unknown: drop
    steps:
      - rename: cust_name
        to: customer_name
      - cast: amount
  - from: ['events-1.proto#Refunded']
    to: events-2.proto#Refunded
