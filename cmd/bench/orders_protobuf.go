package main

import (
	_ "embed"
	"strconv"

	"github.com/hamba/avro/v2"
	"google.golang.org/protobuf/encoding/protowire"
)

var (
	//go:embed orders/source.proto
	ordersSourceProto string
	//go:embed orders/target.proto
	ordersTargetProto string
)

// protobufOrders is the same orders and the same steps. The target numbers its fields afresh, as Avro's reorders them.
func protobufOrders() workload {
	return workload{
		source: ordersSourceProto, target: ordersTargetProto, protobuf: true, steps: orders(0).steps,
		write: func(w *avro.Writer, n int) {
			_, _ = w.Write(newOrder(n, 0).protobuf(message{firstMessage})) // it only fills a buffer
		},
		want: func(n int) map[string]any { return newOrder(n, 0).migratedProtobuf() },
	}
}

// firstMessage is the message index of a file's first message, in Confluent's framing.
const firstMessage = 0

// message is Protobuf's wire format.
type message []byte

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// number leaves out a zero, as proto3 does.
func (m message) number(field protowire.Number, value int64) message {
	if value == 0 {
		return m
	}
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

// protobuf appends the order as orders/source.proto declares it.
func (o *order) protobuf(m message) message {
	m = m.text(1, o.id)
	m = m.text(2, strconv.FormatInt(o.customer, 10))
	m = m.number(3, int64(o.quantity))
	m = m.bytes(4, message{}.bytes(1, unscaledBytes(o.cents)).number(2, 10).number(3, 2))
	m = m.number(5, int64(o.status))
	m = m.text(6, o.email)
	m = m.text(7, o.currency)
	if o.coupon != "" {
		m = m.text(8, o.coupon)
	}
	if o.legacy {
		m = m.number(9, o.created)
	} else {
		m = m.bytes(10, message{}.number(1, o.created/1000).number(2, o.created%1000*1e6))
	}
	m = m.bytes(11, message{}.text(1, o.street).text(2, o.city).text(3, o.zip))
	for _, it := range o.items {
		m = m.bytes(12, message{}.text(1, it.sku).number(2, int64(it.qty)).number(3, it.cents))
	}
	for _, pair := range o.attributes {
		m = m.bytes(13, message{}.text(1, pair[0]).text(2, pair[1]))
	}
	m = m.number(14, int64(o.priority))
	if o.gift {
		m = m.number(15, 1)
	}
	return m
}

// migratedProtobuf is what the plan must make of the order, in Protobuf's JSON form.
func (o *order) migratedProtobuf() map[string]any {
	want := o.migrated()
	want["total"] = map[string]any{"value": unscaledBytes(o.cents * 100), "precision": 12, "scale": 4}
	return want
}
