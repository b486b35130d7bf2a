package reshape_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/avro/avrotest"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/protobuf/protobuftest"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/plan/plantest"
	"github.com/migrate/migrate/transform/planner"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// side is a record of one field, x. Libraries that are not ours write and read its values:
// hamba/avro as JSON, and Google's in Protobuf's JSON form.
type side struct {
	format, extension, text string
}

func avro(typ string) side { return side{"AVRO", ".avsc", plantest.Record("R", "x "+typ)} }

func jsonSchema(typ string) side {
	return side{"JSON", ".json", `{"type":"object","properties":{"x":` + typ + `},"required":["x"]}`}
}

var googleTypes = map[string]string{
	"google/type/decimal.proto":   `message Decimal { string value = 1; }`,
	"google/type/date.proto":      `message Date { int32 year = 1; int32 month = 2; int32 day = 3; }`,
	"google/type/timeofday.proto": `message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }`,
	"google/type/datetime.proto": `import "google/protobuf/duration.proto";
		message DateTime { int32 year = 1; int32 month = 2; int32 day = 3; int32 hours = 4; int32 minutes = 5; int32 seconds = 6; int32 nanos = 7;
			oneof time_offset { google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; } }
		message TimeZone { string id = 1; string version = 2; }`,
}

// protobuf takes the type of x, and declarations to nest beside it.
func protobuf(typ string, nested ...string) side {
	text := `syntax = "proto3";`
	for _, name := range []string{"struct", "timestamp", "duration", "field_mask", "wrappers", "any", "empty"} {
		text += `import "google/protobuf/` + name + `.proto";`
	}
	for _, name := range []string{"decimal", "date", "timeofday", "datetime"} {
		text += `import "google/type/` + name + `.proto";`
	}
	return side{"PROTOBUF", ".proto", text + "message R { " + typ + " x = 1; " + strings.Join(nested, " ") + " }"}
}

func (s side) root() codec.Root {
	return must(must(schema.Parse(s.format, codec.Source{Text: s.text})).Codec())
}

func (s side) descriptor() protoreflect.MessageDescriptor {
	files := map[string]string{"r.proto": s.text}
	for name, text := range googleTypes {
		files[name] = `syntax = "proto3"; package google.type; ` + text
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(files)})}
	return must(protobuftest.Relink(must(compiler.Compile(context.Background(), "r.proto"))[0])).Messages().Get(0)
}

var connectName = regexp.MustCompile(`,"connect.name":"[^"]*"`)

// complete gives null to the fields of x that a literal leaves out.
func complete(v any, t *model.Type) any {
	given, isRecord := v.(value.Record)
	if !isRecord {
		return v
	}
	var whole value.Record
	for _, f := range t.Struct.Fields {
		member, _ := given.Get(f.Name)
		whole = append(whole, value.Member{Name: f.Name, Value: complete(member, f.Type)})
	}
	return whole
}

// encode takes x as JSON or, for Protobuf, as "text " and its text format.
func (s side) encode(x string) []byte {
	record := `{"x":` + x + `}`
	switch text, isText := strings.CutPrefix(x, "text "); {
	case isText:
		return must(protobuftest.Marshal(s.descriptor(), "x: "+text))
	case s.format == "PROTOBUF":
		message := dynamicpb.NewMessage(s.descriptor())
		must(0, protojson.Unmarshal([]byte(record), message))
		return must(proto.MarshalOptions{Deterministic: true}.Marshal(message))
	case s.format == "AVRO":
		s.text = connectName.ReplaceAllString(s.text, "") // values are given as they are stored
		v := must(datum.FromLiteral(must(planfile.ParseLiteral(record)), s.root().Type()))
		return must(avrotest.NewOracle(s.text)).Encode(complete(v, s.root().Type()))
	}
	return []byte(record)
}

// decode returns x as JSON, or "absent".
func (s side) decode(payload []byte) string {
	switch s.format {
	case "PROTOBUF":
		message := dynamicpb.NewMessage(s.descriptor())
		must(0, proto.Unmarshal(payload, message))
		payload = must(protojson.MarshalOptions{UseProtoNames: true}.Marshal(message))
	case "AVRO":
		payload = value.AppendJSON(nil, must(must(avrotest.NewOracle(s.text)).Decode(payload)))
	}
	var record map[string]json.RawMessage
	must(0, json.Unmarshal(payload, &record))
	if record["x"] == nil {
		return "absent"
	}
	var compact bytes.Buffer
	must(0, json.Compact(&compact, record["x"]))
	return compact.String()
}

const noSteps = "none"

// change is a plan from one side to another.
type change struct {
	from, to side
	steps    string   // as plantest takes them; if empty, the planner drafts them
	rest     string   // more keys of the entry
	big      bool     // it computes with numbers beyond a word, which allocates
	rows     []string // pairs of an x and what it becomes. Of an error, that is "error: " and a part of it.
}

func (c change) load() *plan.Plan {
	steps := "  steps: [{" + strings.ReplaceAll(c.steps, "\n", "}, {") + "}]\n"
	if c.steps == noSteps {
		steps = ""
	}
	from, to := "from"+c.from.extension, "to"+c.to.extension
	p := plantest.Plan{Files: map[string]string{from: c.from.text, to: c.to.text}}
	if c.steps != "" {
		return p.LoadValue(fmt.Sprintf("  from: [%s]\n  to: %s\n%s%s", from, to, c.rest, steps))
	}
	drafted := planner.Propose(planner.Input{From: []*model.Type{c.from.root().Type()}, To: c.to.root().Type()}).Steps
	planner.Accept(drafted)
	entry := &planfile.Entry{From: []planfile.Text{{Value: from}}, To: planfile.Text{Value: to}, Steps: drafted}
	job := planfile.Job{Name: "test", Source: planfile.Source{Topic: "old"}, Target: planfile.Target{Topic: "new"}}
	text := planfile.Marshal(&planfile.Plan{Job: job, Values: []*planfile.Entry{entry}})
	return plan.Load("plan.yaml", text, schema.Files{Overlay: p.Files})
}

func (c change) runner(t *testing.T) *transcode.Runner {
	t.Helper()
	loaded := c.load()
	if loaded.Findings.Has(finding.Error) || loaded.Findings.Has(finding.Review) {
		t.Fatalf("the plan is not ready: %v", loaded.Findings)
	}
	lookup := func(context.Context, framing.ID) (*schema.Schema, error) { return loaded.Values[0].From[0].Schema, nil }
	return must(transcode.Compile(loaded, transcode.Binding{Lookup: lookup, OutputIDs: []uint32{2}})).NewRunner()
}

func (s side) prefix() []byte { return append(framing.Append(nil, 1), s.root().Selector()...) }

// run checks each row, and that one which converts without an expression allocates nothing.
func run(t *testing.T, changes map[string]change) {
	for name, c := range changes {
		t.Run(name, func(t *testing.T) {
			runner := c.runner(t)
			for i := 0; i < len(c.rows); i += 2 {
				in, want := c.rows[i], c.rows[i+1]
				record := &transcode.Record{Value: append(c.from.prefix(), c.from.encode(in)...)}
				result, err := runner.Apply(t.Context(), record)
				if reason, fails := strings.CutPrefix(want, "error: "); fails || err != nil {
					if !fails || err == nil || !strings.Contains(err.Error(), reason) {
						t.Errorf("%s\n got the error %v\nwant %s", in, err, want)
					}
					continue
				}
				if got := c.to.decode(result.Value[len(c.to.prefix()):]); got != want {
					t.Errorf("%s\n got %s\nwant %s", in, got, want)
				}
				if strings.Contains(c.steps, "expr:") || c.big || poolsAreLossy() {
					continue
				}
				if n := testing.AllocsPerRun(10, func() { must(runner.Apply(t.Context(), record)) }); n > 0 {
					t.Errorf("%s: %v allocations", in, n)
				}
			}
		})
	}
}

var (
	record = plantest.Record
	array  = plantest.Array
	mapOf  = plantest.Map
	union  = plantest.Union
	enum   = plantest.Enum

	anything   = jsonSchema(`{}`)
	object     = jsonSchema(`{"type":"object"}`)
	jsonString = jsonSchema(`{"type":"string"}`)
)

// same returns rows that come out as they went in.
func same(values ...string) []string {
	var rows []string
	for _, v := range values {
		rows = append(rows, v, v)
	}
	return rows
}

// poolsAreLossy reports whether the race detector is on. It makes sync.Pool drop items, so json.Valid allocates.
func poolsAreLossy() bool {
	build, known := debug.ReadBuildInfo()
	return known && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
