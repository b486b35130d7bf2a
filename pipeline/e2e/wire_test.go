//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/migrate/migrate/transform/engine/transcode"
)

func avroSchema(text string) peerSchema { return peerSchema{Type: "AVRO", Text: text} }

func jsonSchema(text string) peerSchema { return peerSchema{Type: "JSON", Text: text} }

func protoSchema(message, text string) peerSchema {
	return peerSchema{Type: "PROTOBUF", Message: message, Text: `syntax = "proto3"; ` + text}
}

func inHeader(schema peerSchema) peerSchema {
	schema.InHeader = true
	return schema
}

// schemaFile writes a schema where a plan can name it, and returns that name.
func (e *env) schemaFile(stem string, schema peerSchema) string {
	name := stem + map[string]string{"AVRO": ".avsc", "PROTOBUF": ".proto", "JSON": ".json"}[schema.Type]
	e.write(name, schema.Text)
	if schema.Type == "PROTOBUF" {
		return name + "#" + schema.Message
	}
	return name
}

// wireEdge is a migration of keys or values that Confluent's serializers treat in a way of their own.
type wireEdge struct {
	from, to peerSchema
	steps    string
	values   [][2]string // before and after
}

func wireEdges() map[string]wireEdge {
	avroRecord := func(typ string) peerSchema {
		return avroSchema(`{"type":"record","name":"R","fields":[{"name":"v","type":` + typ + `}]}`)
	}
	jsonObject := func(schema string) peerSchema {
		return jsonSchema(`{"type":"object","required":["v"],"properties":{"v":` + schema + `}}`)
	}
	const (
		wrap    = "{rename: $, to: v}"
		unwrap  = "{rename: v, to: $}"
		decimal = `{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}`
		text    = `"K\u00f6ln <&> \u2028 \"\\/\n\ud83d\ude00"`
	)
	wrapped := func(values ...string) (pairs [][2]string) {
		for _, v := range values {
			pairs = append(pairs, [2]string{v, `{"v":` + v + `}`})
		}
		return pairs
	}
	unwrapped := func(values ...string) (pairs [][2]string) {
		for _, pair := range wrapped(values...) {
			pairs = append(pairs, [2]string{pair[1], pair[0]})
		}
		return pairs
	}
	same := func(values ...string) (pairs [][2]string) {
		for _, v := range values {
			pairs = append(pairs, [2]string{v, v})
		}
		return pairs
	}
	// The client writes the last, but reads nothing that is shorter than six bytes with its schema id.
	someBytes := []string{`{"$bytes":"089601"}`, `{"$bytes":"00"}`, `{"$bytes":""}`}
	message := protoSchema("M", "message M { string v = 1; }")
	afterMap := protoSchema("Outer.B", "message Outer { map<string, string> m = 1; message A { int32 n = 1; } message B { string v = 1; } }")
	stringValue := protoSchema("google.protobuf.StringValue", `import public "google/protobuf/wrappers.proto";`)
	return map[string]wireEdge{
		"Avro bytes are read":              {avroSchema(`{"type":"bytes"}`), avroRecord(`"bytes"`), wrap, wrapped(someBytes...)},
		"Avro bytes are read after a GUID": {inHeader(avroSchema(`{"type":"bytes"}`)), avroRecord(`"bytes"`), wrap, wrapped(someBytes...)},
		"Avro bytes are written":           {avroRecord(`"bytes"`), avroSchema(`{"type":"bytes"}`), unwrap, unwrapped(someBytes[:2]...)},
		"Avro bytes in a union":            {avroRecord(`"bytes"`), avroSchema(`["null","bytes"]`), unwrap, unwrapped(someBytes[:2]...)},
		"an Avro decimal is read":          {avroSchema(decimal), avroRecord(decimal), wrap, [][2]string{{`{"$bytes":"07cf"}`, `{"v":{"$decimal":"19.99"}}`}}},
		"an Avro decimal is written":       {avroRecord(decimal), avroSchema(decimal), unwrap, [][2]string{{`{"v":{"$decimal":"19.99"}}`, `{"$bytes":"07cf"}`}}},
		"an Avro string":                   {avroSchema(`{"type":"string"}`), jsonSchema(`{"type":"string"}`), "", same(text, `""`)},
		"an Avro long":                     {jsonSchema(`{"type":"integer"}`), avroSchema(`{"type":"long"}`), "{cast: $}", same("-9223372036854775808", "0")},
		"an Avro array":                    {jsonSchema(`{"type":"array","items":{"type":"string"}}`), avroSchema(`{"type":"array","items":"string"}`), "", same(`[]`, `["a",""]`)},
		"an Avro record of no bytes":       {inHeader(avroSchema(`{"type":"record","name":"R","fields":[]}`)), avroRecord(`"int"`), "{add: v, value: 1}", [][2]string{{`{}`, `{"v":1}`}}},

		"a message of no bytes is read":    {inHeader(message), avroRecord(`"string"`), "", [][2]string{{`{}`, `{"v":""}`}}},
		"a message of no bytes is written": {avroRecord(`"string"`), message, "", [][2]string{{`{"v":""}`, `{}`}}},
		"a message after a map":            {afterMap, message, "", same(`{"v":"b"}`)},
		"a message after a map and a GUID": {inHeader(afterMap), message, "", same(`{"v":"b"}`)},
		"a well-known message":             {stringValue, avroSchema(`{"type":"string"}`), "{rename: value, to: $}", same(`"k1"`, `""`)},
		"negative zero":                    {avroRecord(`"double"`), protoSchema("M", "message M { double v = 1; }"), "", same(`{"v":-0.0}`)},
		"a negative int32":                 {avroRecord(`"int"`), protoSchema("M", "message M { int32 v = 1; }"), "", same(`{"v":-1}`)},
		"fields declared out of order": {
			avroRecord(`{"type":"array","items":"int"}`), protoSchema("M", "message M { string w = 2; repeated int32 v = 1; }"), "{add: w, value: x}",
			[][2]string{{`{"v":[1,300]}`, `{"v":[1,300],"w":"x"}`}},
		},

		"JSON text":   {avroRecord(`"string"`), jsonObject(`{"type":"string"}`), "", same(`{"v":` + text + `}`)},
		"a JSON null": {jsonObject(`{"type":["string","null"]}`), avroRecord(`["null","string"]`), "", same(`{"v":null}`)},
		"JSON numbers that are not finite": {
			jsonObject(`{"type":"number","connect.type":"float64"}`), avroRecord(`"double"`), "",
			same(`{"v":{"$float":"nan"}}`, `{"v":{"$float":"inf"}}`, `{"v":{"$float":"-inf"}}`),
		},
	}
}

// Confluent's Python client writes each record, as its key and as its value, and reads the copy.
// The copy must also have the very bytes that the client writes: those of a key choose its partition.
func TestTheEdgesOfConfluentsSerializers(t *testing.T) {
	for name, edge := range wireEdges() {
		t.Run(name, func(t *testing.T) {
			e := sharedEnv(t)
			source, target, model := e.name("source"), e.name("target"), e.name("model")
			var before, after []peerRecord
			for _, v := range edge.values {
				before = append(before, peerRecord{Key: json.RawMessage(v[0]), Value: json.RawMessage(v[0])})
				after = append(after, peerRecord{Key: json.RawMessage(v[1]), Value: json.RawMessage(v[1])})
			}
			e.CreateTopic(source, 1)
			e.CreateTopic(model, 1)
			e.peerProduce(source, edge.from, edge.from, before)
			e.peerProduce(model, edge.to, edge.to, after)

			entry := fmt.Sprintf("{from: [%s], to: %s, steps: [%s]}", e.schemaFile("from", edge.from), e.schemaFile("to", edge.to), edge.steps)
			e.copyTopic(source, target, "key: "+entry+"\nvalue: "+entry)
			copies, models := e.ReadCommitted(target), e.ReadCommitted(model)
			read := e.peerConsume(target, edge.to, edge.to)
			if len(read) != len(after) {
				t.Fatalf("the target has %d records, want %d", len(read), len(after))
			}
			for i, want := range after {
				if !bytes.Equal(read[i].Key, want.Key) || !bytes.Equal(read[i].Value, want.Value) {
					t.Errorf("the client reads %s and %s, want %s", read[i].Key, read[i].Value, want.Value)
				}
				theirs := transcode.Body(models[i].Value, nil, false)
				for _, data := range [][]byte{copies[i].Key, copies[i].Value} {
					if ours := transcode.Body(data, nil, false); !bytes.Equal(ours, theirs) {
						t.Errorf("%s is written as %q, and by the client as %q", want.Value, ours, theirs)
					}
				}
			}
		})
	}
}

func TestKeysOfConfluentsSerializers(t *testing.T) {
	text := avroSchema(`{"type":"string"}`)
	order := avroSchema(`{"type":"record","name":"Order","fields":[{"name":"customer","type":"string"}]}`)
	const (
		fromKey   = "value: {from: [order.avsc], to: order.avsc, steps: [{set: customer, expr: string($key)}, {drop: customer}]}"
		fromValue = "value: {from: [order.avsc], to: order.avsc}\n" +
			"key: {from: [text.avsc], to: text.avsc, steps: [{set: $, expr: $value.customer}, {drop: $}]}"
	)
	for name, c := range map[string]struct {
		schema                         peerSchema
		key, plan, wantKey, wantInside string
	}{
		"an Avro key as text":     {schema: text, key: `"k1"`, plan: fromKey, wantInside: "k1"},
		"with its GUID":           {schema: inHeader(text), key: `"key-001"`, plan: fromKey, wantInside: "key-001"},
		"a JSON key as text":      {schema: jsonSchema(`{"type":"string"}`), key: `"k1"`, plan: fromKey, wantInside: "k1"},
		"a plain key as text":     {key: `"k1"`, plan: fromKey, wantInside: "k1"},
		"a key where it was null": {schema: text, key: "null", plan: fromValue, wantKey: `"ann"`, wantInside: "ann"},
	} {
		t.Run(name, func(t *testing.T) {
			e := sharedEnv(t)
			source, target := e.name("source"), e.name("target")
			e.CreateTopic(source, 1)
			e.peerProduce(source, c.schema, order, []peerRecord{{Key: json.RawMessage(c.key), Value: json.RawMessage(`{"customer":"ann"}`)}})
			e.schemaFile("order", order)
			e.schemaFile("text", text)
			e.copyTopic(source, target, c.plan)
			got := e.peerConsume(target, c.schema, order)
			if len(got) != 1 || string(got[0].Key) != cmp.Or(c.wantKey, c.key) || string(got[0].Value) != `{"customer":"`+c.wantInside+`"}` {
				t.Errorf("the client reads %+v", got)
			}
		})
	}
}

// copyTopic runs and verifies a plan that has the given sections.
func (e *env) copyTopic(source, target, sections string) {
	e.t.Helper()
	plan := e.write("plan.yaml", fmt.Sprintf("version: 1\nname: %s\nsource: {topic: %s}\ntarget: {topic: %[1]s}\n%[3]s\n", target, source, sections))
	e.run(0, "run", plan, "--until-caught-up")
	e.run(0, "verify", plan)
}
