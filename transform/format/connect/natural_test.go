package connect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/connect"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan/example"
	"github.com/migrate/migrate/transform/plan/plantest"
)

// declared is one type in each format. Protobuf's may be followed by a semicolon and the declarations that it needs.
type declared struct{ avro, protobuf, json string }

// files returns a record of one field, x, by the extension of each format that has the type.
func (d declared) files() map[string]string {
	files := map[string]string{
		".avsc": plantest.Record("R", "x "+d.avro),
		".json": `{"type":"object","required":["x"],"properties":{"x":{` + d.json + `}}}`,
	}
	if d.protobuf != "" {
		typ, rest, _ := strings.Cut(d.protobuf, ";")
		files[".proto"] = `syntax = "proto3"; message R { ` + typ + " x = 1; }" + rest
	}
	return files
}

func logical(on, name string) string { return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, on, name) }

// natural has, for each meaning, the types that a person would choose, and a value as an example writes it.
var natural = map[string]struct {
	declared
	value string
}{
	"int":     {declared{"int", "int32", `"type":"integer"`}, "2024"},
	"string":  {declared{"string", "string", `"type":"string"`}, "a"},
	"bytes":   {declared{"bytes", "bytes", `"type":"string","contentEncoding":"base64"`}, "aGk="},
	"uuid":    {declared{logical("string", "uuid"), "string", `"type":"string","format":"uuid"`}, "123e4567-e89b-12d3-a456-426614174000"},
	"decimal": {declared{plantest.Decimal(9, 2), `confluent.type.Decimal; import "confluent/type/decimal.proto";`, `"type":"number"`}, "0.05"},
	"date":    {declared{logical("int", "date"), `google.type.Date; import "google/type/date.proto";`, `"type":"string","format":"date"`}, "2024-02-29"},
	"time": {
		declared{logical("long", "time-micros"), `google.type.TimeOfDay; import "google/type/timeofday.proto";`, `"type":"string","format":"time"`}, "01:00:00",
	},
	"timestamp": {
		declared{"timestamp-micros", `google.protobuf.Timestamp; import "google/protobuf/timestamp.proto";`, `"type":"string","format":"date-time"`},
		"2024-02-29T01:00:00Z",
	},
	"local timestamp": {declared{logical("long", "local-timestamp-micros"), "string", `"type":"string"`}, "2024-02-29T01:00:00"},
	"duration": {
		declared{
			`{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`,
			`google.protobuf.Duration; import "google/protobuf/duration.proto";`, `"type":"string"`,
		},
		"PT3600S",
	},
	"any": {declared{"long", "int64", ``}, "5"},
}

func meaning(t *model.Type) string {
	switch {
	case t.Local:
		return "local timestamp"
	case t.Kind == model.Int:
		return "int"
	}
	return t.Kind.String()
}

// primitive declares a stored type as the converters do.
func primitive(t model.Type) declared {
	switch {
	case t.Kind == model.Int && t.Bits == 64:
		return declared{"long", "int64", `"type":"integer","connect.type":"int64"`}
	case t.Kind == model.Int:
		return declared{"int", "int32", `"type":"integer","connect.type":"int32"`}
	case t.Kind == model.Bytes:
		return declared{"bytes", "bytes", `"type":"string","connect.type":"bytes"`}
	}
	return declared{"string", "string", `"type":"string"`}
}

// castsToEachFormat runs an example from each declaration of a type to the natural one of each format.
func castsToEachFormat(t *testing.T, from declared, means *model.Type, in string) {
	t.Helper()
	target := natural[meaning(means)]
	for source, sourceText := range from.files() {
		for to, toText := range target.files() {
			p := plantest.Plan{
				Files: map[string]string{"from" + source: sourceText, "to" + to: toText},
				Rest:  fmt.Sprintf("examples: [{in: {x: %s}, out: {x: %s}}]\n", in, target.value),
			}.LoadValue(fmt.Sprintf("  {from: [from%s], to: to%s, steps: [{cast: x}]}\n", source, to))
			if found := append(p.Findings, example.Run(p)...); found.Has(finding.Error) {
				t.Errorf("%s to %s: %v", source, to, found)
			}
		}
	}
}

// Protobuf is no source here, since its converter drops these names.
func TestEveryNamedScalarCastsToTheNaturalTypeOfEachFormat(t *testing.T) {
	for name, stored := range connect.StoredTypes() {
		t.Run(name, func(t *testing.T) {
			const parameters = `"connect.parameters":{"scale":"2"}`
			means, _ := connect.Annotate(stored, name, map[string]string{"scale": "2"})
			on := primitive(stored)
			castsToEachFormat(t, declared{
				avro: fmt.Sprintf(`{"type":%q,"connect.name":%q,%s}`, on.avro, name, parameters),
				json: fmt.Sprintf(`%s,"title":%q,%s`, on.json, name, parameters),
			}, &means, natural[meaning(&means)].value)
		})
	}
}

func TestEveryRecordCastsToTheNaturalTypeOfEachFormat(t *testing.T) {
	parts := map[string]string{"year": "2024", "month": "2", "day": "29", "hour": "1", "hours": "1", "scale": "2", "value": "BQ==", "metadata": "AQAA"}
	for _, r := range connect.Records {
		t.Run(r.Name, func(t *testing.T) {
			var avro, protobuf, json, in []string
			for i, f := range r.Fields {
				on := primitive(model.Type{Kind: f.Kind})
				avro = append(avro, f.Name+" ?"+on.avro)
				protobuf = append(protobuf, fmt.Sprintf("%s %s = %d;", on.protobuf, f.Name, i+1))
				json = append(json, fmt.Sprintf(`%q:{%s}`, f.Name, on.json))
				switch {
				case r.Name == connect.Variant && f.Name == "value":
					in = append(in, "value: DAU=") // the int8 5
				case parts[f.Name] != "":
					in = append(in, f.Name+": "+parts[f.Name])
				case f.Kind == model.Int:
					in = append(in, f.Name+": 0")
				}
			}
			// Of all these, only a Variant is known by its namespace too.
			const namespace = "confluent.type"
			castsToEachFormat(t, declared{
				plantest.Record(namespace+"."+r.Name, avro...),
				fmt.Sprintf("%s; package %s; message %[1]s { %[3]s }", r.Name, namespace, strings.Join(protobuf, " ")),
				fmt.Sprintf(`"type":"object","title":%q,"properties":{%s}`, namespace+"."+r.Name, strings.Join(json, ",")),
			}, r.Means, "{"+strings.Join(in, ", ")+"}")
		})
	}
}
