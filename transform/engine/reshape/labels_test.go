package reshape_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/planner"
)

// shape is a type with valid values, no two of which are equal.
type shape struct {
	name     string
	side     side
	root     codec.Root
	payloads [][]byte
}

// shapes has each kind of container in each format, the types whose casts change their shape, and a few scalars to
// meet them. Package cast holds the scalars' own pairs to their labels.
func shapes() []*shape {
	var all []*shape
	add := func(name string, s side, values ...string) {
		sh := &shape{name: s.format + " " + name, side: s, root: s.root()}
		for _, v := range values {
			sh.payloads = append(sh.payloads, s.encode(v))
		}
		all = append(all, sh)
	}
	inAvro := func(typ string, values ...string) { add(typ, avro(typ), values...) }
	inJSON := func(typ string, values ...string) { add(typ, jsonSchema(typ), values...) }
	inProtobuf := func(typ, nested string, values ...string) {
		s := side{"PROTOBUF", ".proto", `syntax = "proto3"; message R { ` + typ + " x = 1; " + nested + " }"}
		if strings.Contains(typ, "google") {
			s = protobuf(typ)
		}
		add(typ+" "+nested, s, values...)
	}
	const integers, integer = `"type":"array","items":{"type":"integer"}`, `{"type":"integer"}`
	const pair = `"type":"object","additionalProperties":false,"properties":{"a":{"type":"integer"},"b":{"type":"string"}}`
	lists := []string{`[]`, `[1]`, `[1,1]`, `[2147483647,-1,0]`}
	maps := []string{`{}`, `{"a":1}`, `{"01":1,"1":2}`}

	inAvro("int", `1`, `-5`)
	inAvro("string", `""`, `"1"`, `"A"`, `"[1]"`)
	inAvro("?int", `null`, `0`)
	inAvro(enum("E", "A", "B"), `"A"`, `"B"`)
	inAvro(array("int"), lists...)
	inAvro(array("?int"), `[]`, `[null]`, `[0]`)
	inAvro(array("bytes"), `[]`, `["/wA="]`, `["aGk="]`)
	inAvro(array(enum("E", "A", "B")), `[]`, `["B","A"]`)
	inAvro(mapOf("int"), maps...)
	inAvro(union("int", "string"), `{"int":1}`, `{"string":"1"}`)
	inAvro(union("boolean", array("int")), `{"boolean":true}`, `{"array":[]}`)
	inAvro(record("P", "a int", "b string"), `{"a":0,"b":""}`, `{"a":-1,"b":"é"}`)
	inAvro(array(record("E", "key string", "value int")), `[]`, `[{"key":"a","value":1},{"key":"a","value":2}]`)
	add("Json", debezium("data.Json", "string").avro(), `"{\"a\": 1}"`, `"[1]"`)
	add("EnumSet", debezium("data.EnumSet", "string").json(), `""`, `"A,B"`)
	add("Bits", debezium("data.Bits", "bytes").avro(), `""`, `"//////////8="`)
	add("VariableScaleDecimal", variableScale.avro(), `{"scale":2,"value":"/w=="}`, `{"scale":-2,"value":"MQ=="}`)
	add("StructuredTime", structured("Time", clock...).avro(), `{"hour":1,"minute":0,"second":0,"nanos":5,"precision":9}`)

	inJSON(`{}`, `1`, `"1"`, `[1]`, `{"a":1}`, `null`)
	inJSON(`{"minimum":0,"maxItems":1}`, `1`, `[1]`)
	inJSON(`{"type":["integer","string"]}`, `1`, `"1"`, `18446744073709551616`)
	inJSON(`{"oneOf":[{"type":"integer"},{"type":"number"}]}`, `1.5`)
	inJSON(`{"anyOf":[{"type":"string","maxLength":0},{"type":"string","format":"date"}]}`, `""`, `"2024-02-29"`)
	inJSON(`{`+integers+`}`, lists...)
	inJSON(`{`+integers+`,"minItems":1}`, lists[1:]...)
	inJSON(`{`+integers+`,"uniqueItems":true}`, lists[:2]...)
	inJSON(`{"type":["array","null"],"items":{"type":"integer"},"contains":{"const":1}}`, `null`, `[1]`)
	inJSON(`{"type":"array","items":[{"type":"string"}]}`, `[]`, `["a",1]`)
	inJSON(`{"type":"object"}`, `{}`, `{"a":[1]}`)
	inJSON(`{"type":"object","additionalProperties":`+integer+`}`, maps...)
	inJSON(`{"type":"object","additionalProperties":`+integer+`,"required":["a"]}`, maps[1])
	inJSON(`{"type":"object","additionalProperties":false,"patternProperties":{"^a":`+integer+`}}`, maps[:2]...)
	inJSON(`{`+pair+`}`, `{}`, `{"a":0}`, `{"a":1,"b":""}`)
	inJSON(`{`+pair+`,"dependencies":{"a":["b"]}}`, `{}`, `{"a":1,"b":""}`)
	inJSON(`{`+pair+`,"oneOf":[{"required":["a"]},{"required":["b"]}]}`, `{"a":1}`, `{"b":""}`)

	inProtobuf("repeated int32", "", lists...)
	inProtobuf("map<int32,int32>", "", `{}`, `{"-1":0}`)
	inProtobuf("E", "enum E { A = 0; B = 1; }", `"A"`, `"B"`, `7`)
	inProtobuf("P", "message P { int32 a = 1; string b = 2; }", `null`, `{}`, `{"a":1}`)
	inProtobuf("P", "message P { oneof o { int32 a = 1; string b = 2; } }", `{}`, `{"a":0}`, `{"b":""}`)
	inProtobuf("google.protobuf.Value", "", `1.5`, `{"a":[null]}`)
	return all
}

// drafted is the plan that the planner drafts between two shapes.
type drafted struct {
	from, to       *shape
	runner         *transcode.Runner
	canFail, loses bool
	contradiction  string // a step whose comment calls it lossless, though its label does not
}

// draft returns nil if the draft needs a person.
func draft(from, to *shape) *drafted {
	steps := planner.Propose(planner.Input{From: []*model.Type{from.root.Type()}, To: to.root.Type()}).Steps
	if slices.ContainsFunc(steps, func(s *planfile.Step) bool { return s.Review.IsSet() }) {
		return nil
	}
	source, target := "from"+from.side.extension, "to"+to.side.extension
	entry := &planfile.Entry{From: []planfile.Text{{Value: source}}, To: planfile.Text{Value: target}, Steps: steps}
	job := planfile.Job{Name: "test", Source: planfile.Source{Topic: "old"}, Target: planfile.Target{Topic: "new"}}
	text := planfile.Marshal(&planfile.Plan{Job: job, Values: []*planfile.Entry{entry}})
	p := plan.Load("plan.yaml", text, schema.Files{Overlay: map[string]string{source: from.side.text, target: to.side.text}})
	if !p.Ready() {
		return nil
	}
	lookup := func(context.Context, framing.ID) (*schema.Schema, error) { return p.Values[0].From[0].Schema, nil }
	d := &drafted{from: from, to: to, runner: must(transcode.Compile(p, transcode.Binding{Lookup: lookup, OutputIDs: []uint32{2}})).NewRunner()}
	changes, _ := p.Values[0].Steps.Changes()
	for _, c := range changes {
		d.canFail = d.canFail || c.CanFail
		d.loses = d.loses || c.LosesData
		for _, s := range steps {
			if s.Path.Value == c.Path && strings.Contains(s.Comment, "lossless") && (c.CanFail || c.LosesData) {
				d.contradiction = fmt.Sprintf("%s is drafted as %q, and labelled %+v", c.Path, s.Comment, c)
			}
		}
	}
	return d
}

func (d *drafted) apply(payload []byte) ([]byte, error) {
	in := slices.Concat(framing.Append(nil, 1), d.from.root.Selector(), payload)
	result, err := d.runner.Apply(context.Background(), &transcode.Record{Value: in})
	if err != nil {
		return nil, err
	}
	return slices.Clone(result.Value[len(framing.Append(nil, 2))+len(d.to.root.Selector()):]), nil
}

func (s *shape) read(payload []byte) any {
	return must(datum.Decode(must(schema.Parse(s.side.format, codec.Source{Text: s.side.text})).Format, s.root, payload))
}

// check returns what is wrong with the labels. back may be nil.
func (d *drafted) check(back *drafted) string {
	results := map[string]bool{}
	for _, payload := range d.from.payloads {
		out, err := d.apply(payload)
		if err != nil && !d.canFail {
			return fmt.Sprintf("it is said not to fail, but %v", err)
		}
		if d.canFail || d.loses {
			continue
		}
		if results[string(out)] {
			return fmt.Sprintf("it is lossless, but two values become %q", out)
		}
		results[string(out)] = true
		if back == nil || back.loses {
			continue
		}
		again, err := back.apply(out)
		if err != nil {
			return fmt.Sprintf("it is lossless, but %q cannot be undone: %v", out, err)
		}
		if string(again) == string(payload) {
			continue
		}
		if found := datum.Diff(d.from.read(payload), d.from.read(again)); found != nil {
			return fmt.Sprintf("it is lossless, but comes back with %v", found)
		}
	}
	return d.contradiction
}

func TestLabelsHoldForEveryPairOfShapesInEveryFormat(t *testing.T) {
	all := shapes()
	plans := map[[2]*shape]*drafted{}
	for _, from := range all {
		for _, to := range all {
			if d := draft(from, to); d != nil {
				plans[[2]*shape{from, to}] = d
			}
		}
	}
	lossless := 0
	for _, d := range plans {
		if problem := d.check(plans[[2]*shape{d.to, d.from}]); problem != "" {
			t.Errorf("%s to %s: %s", d.from.name, d.to.name, problem)
		}
		if !d.canFail && !d.loses {
			lossless++
		} else if d.from == d.to {
			t.Errorf("%s to itself has a label", d.from.name)
		}
	}
	t.Logf("%d shapes, %d plans, %d lossless", len(all), len(plans), lossless)
	if lossless < 2*len(all) {
		t.Errorf("only %d plans are lossless; calling every cast one that can fail proves nothing", lossless)
	}
}
