package avro_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/value"
)

var orderSchema = record("Order",
	`"string"`, `"string"`, `"string"`, `"int"`, decimal(10, 2), `"string"`, enum(`"NEW","PAID"`),
	`["null","long"]`, `["null",`+logical("long", "timestamp-millis")+`]`, `["null","string"]`, `"boolean"`, `"double"`,
	record("Address", `"string"`, `"string"`, `"string"`),
	array(record("Item", `"string"`, `"int"`, `"long"`)),
	`{"type":"map","values":"string"}`)

// fields makes a value of a schema from the function record.
func fields(values ...any) value.Record {
	out := make(value.Record, len(values))
	for i, v := range values {
		out[i] = value.Member{Name: string(rune('a' + i)), Value: v}
	}
	return out
}

// order returns a record of 15 fields and about 230 bytes.
func order(t tester) []byte {
	return oracleFor(t, orderSchema).Encode(fields(
		"ORD-2024-000123456", "8812345", "someone.with.a.name@example.com", int64(3), apd.New(129950, -2), "EUR", "PAID",
		nil, value.Timestamp{Seconds: 17e8}, "WINTER-SALE-10", true, 1.25,
		fields("Avenue of the Long Example 221", "Amsterdam", "1012 AB"),
		[]any{fields("SKU-0000012345", int64(2), int64(4999)), fields("SKU-0000067890", int64(1), int64(119952))},
		value.Map{{Key: "channel", Value: "mobile-app"}, {Key: "campaign", Value: "newsletter"}}))
}

// hotPath returns a read of the order, and a write of it field by field as after a plan.
func hotPath(t tester) (read, write func()) {
	root, payload, tree := parse(t, orderSchema), order(t), new(codec.Tree)
	var ref codec.Ref
	var out []byte
	var err error
	read = func() {
		tree.Reset(payload)
		if ref, err = root.Read(tree); err != nil {
			t.Fatalf("%v", err)
		}
	}
	write = func() {
		tree.Nodes[ref].State = codec.Parts
		if out, err = root.Write(out[:0], tree, ref); err != nil {
			t.Fatalf("%v", err)
		}
	}
	read()
	return read, write
}

func TestReadingAndWritingAllocateNothing(t *testing.T) {
	read, write := hotPath(t)
	if allocations := testing.AllocsPerRun(10, func() { read(); write() }); allocations > 0 {
		t.Errorf("%v allocations a record", allocations)
	}
}

func BenchmarkRead(b *testing.B) {
	read, _ := hotPath(b)
	b.SetBytes(int64(len(order(b))))
	for b.Loop() {
		read()
	}
}

func BenchmarkWrite(b *testing.B) {
	_, write := hotPath(b)
	b.SetBytes(int64(len(order(b))))
	for b.Loop() {
		write()
	}
}

func BenchmarkParse5000Fields(b *testing.B) {
	list := make([]string, 5000)
	for i := range list {
		list[i] = fmt.Sprintf(`{"name":"field_%d","type":["null",%s],"default":null,"doc":"A field."}`, i, decimal(10, 2))
	}
	text := `{"type":"record","name":"Wide","fields":[` + strings.Join(list, ",") + `]}`
	for b.Loop() {
		parse(b, text)
	}
}
