package reshape_test

import (
	"slices"
	"testing"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/sql/flink"
	"github.com/migrate/migrate/transform/sql/iceberg"
)

func TestSQLRefusesWhatItCannotMatch(t *testing.T) {
	entries := avro(array(record("E", "key string", "value int")))
	for name, c := range map[string]change{
		"entries to a map":   {from: entries, to: avro(mapOf("int"))},
		"a map to entries":   {from: avro(mapOf("int")), to: entries},
		"parts to a scalar":  {from: structured("Time", clock...).avro(), to: avro("string")},
		"a scalar to parts":  {from: avro("string"), to: structured("Time", clock...).avro()},
		"inside an array":    {from: avro(array(record("StructuredDate", "year int", "month int", "day int", "specialValue string"))), to: avro(array("string"))},
		"JSON text":          {from: debezium("data.Json", "string").avro(), to: avro(record("P", "a int"))},
		"a set":              {from: debezium("data.EnumSet", "string").avro(), to: avro(array("string"))},
		"bits":               {from: debezium("data.Bits", "bytes").avro(), to: avro("long")},
		"a negative scale":   {from: negativeScale.avro(), to: avro("string")},
		"to one":             {from: avro("long"), to: negativeScale.avro()},
		"Struct to a record": {from: structure, to: protobuf("M", "message M { int32 a = 1; }")},
		"a record to Struct": {from: protobuf("M", "message M { int32 a = 1; }"), to: structure},
		"an expression":      {from: protobuf("string"), to: anyValue, steps: "set: x, expr: upper(x)\ncast: x"},
	} {
		p := c.load()
		if p.Findings.Has(finding.Error) {
			t.Errorf("%s: %v", name, p.Findings)
			continue
		}
		if script, found := flink.Export(p, flink.Options{Source: flink.Cluster{Brokers: []string{"localhost:9092"}, Registry: "http://localhost:8081"}}); len(found) == 0 {
			t.Errorf("%s: Flink gets\n%s", name, script)
		}
		if script, found := iceberg.Export(p, iceberg.Options{Table: iceberg.Table{"t"}, Source: p.Values[0].Latest()}); !found.Has(finding.Error) {
			t.Errorf("%s: Iceberg gets\n%s", name, script)
		}
	}
}

func TestFieldsThatWereOnceWrittenOtherwiseAreListed(t *testing.T) {
	for name, c := range map[string]struct {
		change
		mended bool
	}{
		"Struct to any":        {change{from: structure, to: anything}, true},
		"toJSON of a Struct":   {change{from: structure, to: jsonString, steps: "set: x, expr: toJSON(x)"}, true},
		"a negative scale":     {change{from: negativeScale.avro(), to: avro("string")}, true},
		"a duration in JSON":   {change{from: debezium("time.MicroDuration", "int64").json(), to: avro("string")}, true},
		"options inside JSON":  {change{from: avro(array("bytes")), to: anything, steps: "cast: x, encoding: hex"}, true},
		"a record to any":      {change{from: avro(record("P", "a int")), to: anything}, false},
		"a count that is kept": {change{from: debezium("time.MicroDuration", "int64").json(), to: avro("long"), steps: noSteps}, false},
		"Struct to itself":     {change{from: structure, to: structure}, false},
	} {
		if got := c.load().MendedFields(); slices.Contains(got, "x") != c.mended {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
