package connect_test

import (
	"fmt"
	"testing"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model"
)

func parse(t *testing.T, format, text string) *model.Type {
	t.Helper()
	s, err := schema.Parse(format, codec.Source{Text: text})
	if err != nil {
		t.Fatal(err)
	}
	root, err := s.Codec()
	if err != nil {
		t.Fatal(err)
	}
	return root.Type()
}

// The schemas are as Confluent's AvroData and JsonSchemaData write them.
func TestANameMeansTheSameInAvroAndJSONSchema(t *testing.T) {
	const kafka, debezium = "org.apache.kafka.connect.data.", "io.debezium."
	inJSON := map[string]string{
		"int": `"type":"integer","connect.type":"int32"`, "long": `"type":"integer","connect.type":"int64"`,
		"string": `"type":"string"`, "bytes": `"type":"string","connect.type":"bytes"`,
	}
	for _, c := range []struct {
		name, stored, scale, want string
		unhonoured                bool
	}{
		{kafka + "Date", "int", "", "date", false},
		{kafka + "Time", "int", "", "time-millis", false},
		{kafka + "Timestamp", "long", "", "timestamp-millis", false},
		{kafka + "Decimal", "bytes", "2", "decimal(9,2)", false},
		{kafka + "Decimal", "bytes", "-1", "decimal(9,-1)", false},
		{debezium + "time.Date", "int", "", "date", false},
		{debezium + "time.Time", "int", "", "time-millis", false},
		{debezium + "time.MicroTime", "long", "", "time-micros", false},
		{debezium + "time.NanoTime", "long", "", "time-nanos", false},
		{debezium + "time.Timestamp", "long", "", "local-timestamp-millis", false},
		{debezium + "time.MicroTimestamp", "long", "", "local-timestamp-micros", false},
		{debezium + "time.NanoTimestamp", "long", "", "local-timestamp-nanos", false},
		{debezium + "time.MicroDuration", "long", "", "duration", false},
		{debezium + "time.NanoDuration", "long", "", "duration", false},
		{debezium + "time.IsoDate", "string", "", "date", false},
		{debezium + "time.IsoTime", "string", "", "time-nanos", false},
		{debezium + "time.IsoTimestamp", "string", "", "timestamp-nanos", false},
		{debezium + "time.ZonedTimestamp", "string", "", "timestamp-nanos", false},
		{debezium + "time.Interval", "string", "", "duration", false},
		{debezium + "time.ZonedTime", "string", "", "string", false},
		{debezium + "time.Year", "int", "", "int", false},
		{debezium + "data.Uuid", "string", "", "uuid", false},
		{debezium + "data.Json", "string", "", "string", false},
		{debezium + "data.Bits", "bytes", "", "bytes", false},

		{kafka + "Decimal", "bytes", "", "bytes", true},
		{kafka + "Decimal", "bytes", "20000", "bytes", true},
		{debezium + "time.MicroTimestamp", "string", "", "string", true},
		{debezium + "time.ZonedTimestamp", "long", "", "long", true},
	} {
		parameters := fmt.Sprintf(`"connect.parameters":{"scale":%q,"connect.decimal.precision":"9"}`, c.scale)
		for format, text := range map[string]string{
			"AVRO": fmt.Sprintf(`{"type":%q,"connect.name":%q,%s}`, c.stored, c.name, parameters),
			"JSON": fmt.Sprintf(`{%s,"title":%q,%s}`, inJSON[c.stored], c.name, parameters),
		} {
			got := parse(t, format, text)
			if got.Base() != c.want || (got.Unhonoured != "") != c.unhonoured || got.Annotation != c.name && c.want != "int" {
				t.Errorf("%s\ngives %s under %q (%s), want %s", text, got, got.Annotation, got.Unhonoured, c.want)
			}
		}
	}
}

func TestANegativeScaleAsEachConverterDeclaresIt(t *testing.T) {
	avro := parse(t, "AVRO", `{"type":"bytes","scale":-2,"precision":5,"logicalType":"decimal","connect.name":"org.apache.kafka.connect.data.Decimal",
		"connect.parameters":{"scale":"-2","connect.decimal.precision":"5"}}`)
	message := parse(t, "PROTOBUF", `syntax = "proto3"; import "confluent/meta.proto"; import "confluent/type/decimal.proto";
		message R { confluent.type.Decimal x = 1 [(confluent.field_meta) = {params: [{key: "scale", value: "-2"}, {key: "precision", value: "5"}]}]; }`)
	for _, got := range []*model.Type{avro, message.Struct.Fields[0].Type} {
		if got.Base() != "decimal(5,-2)" || got.Unhonoured != "" {
			t.Errorf("got %s (%s)", got, got.Unhonoured)
		}
	}
}

func TestALogicalTypeThatContradictsTheNameIsMarked(t *testing.T) {
	for logical, contradicts := range map[string]bool{"timestamp-millis": true, "timestamp-micros": false} {
		got := parse(t, "AVRO", fmt.Sprintf(`{"type":"long","logicalType":%q,"connect.name":"io.debezium.time.MicroTimestamp"}`, logical))
		if got.Base() != logical || (got.Unhonoured != "") != contradicts {
			t.Errorf("%s gives %s (%s)", logical, got, got.Unhonoured)
		}
	}
}
