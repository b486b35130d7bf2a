package load_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hamba/avro/v2"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/protobuf"
	"github.com/migrate/migrate/transform/format/protobuf/protobuftest"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/load"
)

// protobufJob runs a plan that has Protobuf on at least one side. Source records have schema id 1, target records 2.
type protobufJob struct {
	tb       testing.TB
	plan     *plan.Plan
	runner   *transcode.Runner
	from, to string // schema files, each with an optional #Message
}

// newProtobufJob writes two schemas and a plan whose value section ends with rest. A schema is Avro if it is JSON.
func newProtobufJob(t *testing.T, source, target, message, rest string) *protobufJob {
	t.Helper()
	j, dir := &protobufJob{tb: t}, t.TempDir()
	write := func(name, text string) string {
		j.check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return name
	}
	writeSchema := func(name, text string) string {
		if strings.HasPrefix(text, "{") {
			return write(name+".avsc", text)
		}
		return write(name+".proto", `syntax = "proto3";`+text) + message
	}
	from, to := writeSchema("source", source), writeSchema("target", target)
	plan := write("plan.yaml", fmt.Sprintf(
		"version: 1\nname: test\nsource: {topic: a}\ntarget: {topic: b}\nvalue:\n  from: [%q]\n  to: %q\n  %s\n", from, to, rest))
	return loadProtobufJob(t, dir, plan, from, to)
}

func loadProtobufJob(tb testing.TB, dir, plan, from, to string) *protobufJob {
	tb.Helper()
	j := &protobufJob{tb: tb, from: filepath.Join(dir, from), to: filepath.Join(dir, to)}
	var err error
	j.plan, err = load.File(filepath.Join(dir, plan))
	if j.check(err); !j.plan.Ready() {
		tb.Fatalf("the plan is not ready: %v", j.plan.Findings)
	}
	file, _, _ := strings.Cut(j.from, "#")
	registered, err := schema.ReadFile(file)
	j.check(err)
	program, err := transcode.Compile(j.plan, transcode.Binding{
		Lookup:    func(context.Context, framing.ID) (*schema.Schema, error) { return registered, nil },
		OutputIDs: []uint32{2},
	})
	j.check(err)
	j.runner = program.NewRunner()
	return j
}

func (j *protobufJob) check(err error) {
	j.tb.Helper()
	if err != nil {
		j.tb.Fatal(err)
	}
}

func (j *protobufJob) descriptor(file string) protoreflect.MessageDescriptor {
	s, err := schema.ReadFile(file)
	j.check(err)
	root, err := s.Codec()
	j.check(err)
	linked, err := protobuftest.Relink(protobuf.Descriptor(s.Document))
	j.check(err)
	var m protoreflect.MessageDescriptor
	within := linked.Messages()
	for name := range strings.SplitSeq(strings.TrimPrefix(root.Type().Name, string(linked.Package())+"."), ".") {
		m = within.ByName(protoreflect.Name(name))
		within = m.Messages()
	}
	return m
}

func (j *protobufJob) marshal(file, text string) []byte {
	data, err := protobuftest.Marshal(j.descriptor(file), text)
	j.check(err)
	return data
}

func (j *protobufJob) frame(indexes string, payload []byte) *transcode.Record {
	return &transcode.Record{Value: append([]byte("\x00\x00\x00\x00\x01"+indexes), payload...)}
}

// apply returns the payload of the target record, which must have those message indexes.
func (j *protobufJob) apply(record *transcode.Record, indexes string) []byte {
	j.tb.Helper()
	result, err := j.runner.Apply(j.tb.Context(), record)
	j.check(err)
	payload, ok := bytes.CutPrefix(result.Value, []byte("\x00\x00\x00\x00\x02"+indexes))
	if !ok {
		j.tb.Fatalf("% x does not start with id 2 and indexes % x", result.Value, indexes)
	}
	return payload
}

func (j *protobufJob) wantSame(got, want []byte) {
	j.tb.Helper()
	descriptor := j.descriptor(j.to)
	a, b := dynamicpb.NewMessage(descriptor), dynamicpb.NewMessage(descriptor)
	j.check(errors.Join(proto.Unmarshal(got, a), proto.Unmarshal(want, b)))
	if !proto.Equal(a, b) {
		j.tb.Errorf("got {%v}, want {%v}", a, b)
	}
}

// want checks one record between the first messages of two schemas. Both sides are in Protobuf's text format.
func (j *protobufJob) want(in, out string) {
	j.tb.Helper()
	j.wantSame(j.apply(j.frame("\x00", j.marshal(j.from, in)), "\x00"), j.marshal(j.to, out))
}

func (j *protobufJob) wantFailure(record *transcode.Record, want string) {
	j.tb.Helper()
	_, err := j.runner.Apply(j.tb.Context(), record)
	if _, ok := errors.AsType[*transcode.RecordError](err); !ok || !strings.Contains(err.Error(), want) {
		j.tb.Errorf("got %v, want a record error with %q", err, want)
	}
}

func TestProtobufFieldsFollowTheirNames(t *testing.T) {
	j := newProtobufJob(t,
		`message M { string a = 1; string b = 2; repeated int32 c = 3; In in = 4; E e = 5; map<int32, In> m = 6; }
		 message In { int32 x = 1; int32 y = 2; } enum E { ZERO = 0; P = 1; Q = 2; }`,
		`message M { string a = 2; string b = 1; repeated sint64 c = 30 [packed = false]; In in = 4; E e = 5; map<sfixed64, In> m = 6; bool fresh = 3; }
		 message In { int32 x = 2; int32 y = 1; } enum E { ZERO = 0; P = 2; Q = 1; }`, "", "")
	for _, text := range []string{"", `a: "a" b: "b" c: [-1, 0, 1] in {x: 1 y: -2} e: P m {key: -1 value {x: 3}} m {}`, "in {} e: 9"} {
		j.want(text, text)
	}
}

func TestProtobufPresence(t *testing.T) {
	const wrappers = `import "google/protobuf/wrappers.proto";`
	j := newProtobufJob(t,
		wrappers+`message M { optional int32 kept = 1; google.protobuf.Int32Value unwrapped = 2; int32 gains = 3; optional int32 loses = 4; optional string wrapped = 5; }`,
		wrappers+`message M { optional int32 kept = 9; optional int32 unwrapped = 2; optional int32 gains = 3; int32 loses = 4; google.protobuf.StringValue wrapped = 5; }`,
		"", "steps: [{cast: loses, if_null: -1}]")
	j.want("", "gains: 0 loses: -1")
	j.want(`kept: 0 unwrapped {} loses: 0 wrapped: ""`, "kept: 0 unwrapped: 0 gains: 0 wrapped {}")
	j.want(`kept: 1 unwrapped {value: 2} gains: 3 loses: 4 wrapped: "5"`, `kept: 1 unwrapped: 2 gains: 3 loses: 4 wrapped {value: "5"}`)
}

func TestProtobufMoveCreatesItsMessageWithZeros(t *testing.T) {
	const kind = "enum Kind { NONE = 0; CRATE = 1; }"
	j := newProtobufJob(t,
		"message M { string colour = 1; Box box = 2; } message Box { string label = 1; int32 n = 2; Kind kind = 3; repeated string tags = 4; }"+kind,
		"message M { Box box = 2; } message Box { string label = 1; int64 count = 2; Kind kind = 3; repeated string tags = 4; string colour = 5; }"+kind,
		"", "steps: [{rename: colour, to: box.colour}, {rename: box.n, to: box.count}]")
	j.want(`colour: "red"`, `box {colour: "red"}`)
	j.want(`colour: "red" box {label: "a" n: 2 kind: CRATE tags: "t"}`, `box {label: "a" count: 2 kind: CRATE tags: "t" colour: "red"}`)
}

func TestProtobufOneof(t *testing.T) {
	j := newProtobufJob(t, "message M { optional int32 a = 1; optional string b = 2; }", "message M { oneof o { int32 a = 1; string b = 2; } }", "", "")
	j.want("a: 0", "a: 0")
	j.wantFailure(j.frame("\x00", j.marshal(j.from, `a: 1 b: ""`)), "oneof o holds only one")
}

func TestProtobufUnknownFields(t *testing.T) {
	const same = `import "google/protobuf/timestamp.proto";
		message M { int32 a = 1; repeated M more = 2; google.protobuf.Timestamp at = 3; map<string, M> named = 4; }`
	failing, dropping := newProtobufJob(t, same, same, "", ""), newProtobufJob(t, same, same, "", "unknown: drop")
	for _, c := range []struct{ payload, name, kept string }{
		{"\x08\x01\x38\x01", "#7", "a: 1"},
		{"\x12\x04\x08\x01\x40\x01", "#8", "more {a: 1}"},
		{"\x1a\x04\x08\x01\x18\x01", "#3.3", "at {seconds: 1}"},
		{"\x22\x04\x12\x02\x48\x01", "#9", "named {}"},
	} {
		record := failing.frame("\x00", []byte(c.payload))
		failing.wantFailure(record, c.name)
		dropping.wantSame(dropping.apply(record, "\x00"), dropping.marshal(dropping.to, c.kept))
	}
}

func TestProtobufTargetGetsItsOwnMessageIndexes(t *testing.T) {
	j := newProtobufJob(t,
		"message First {} message Second { message Event { int32 n = 1; } }",
		"message A { message B {} message Event { int64 n = 2; } }", "#Event", "")
	payload := j.marshal(j.from, "n: 5")
	j.wantSame(j.apply(j.frame("\x04\x02\x00", payload), "\x04\x00\x02"), j.marshal(j.to, "n: 5"))
	j.wantFailure(j.frame("\x02\x08", payload), "message indexes")

	_, err := j.runner.Apply(t.Context(), j.frame("\x02\x02", nil))
	if _, ok := errors.AsType[*transcode.UnplannedSchemaError](err); !ok {
		t.Errorf("a message that the plan does not name gave %v", err)
	}
}

func TestProtobufCoalesceWarnsOfAScalarWithoutPresence(t *testing.T) {
	for label, c := range map[string]struct {
		warns bool
		out   string
	}{"": {true, ""}, "optional": {false, "n: 7"}} {
		j := newProtobufJob(t, "message M { "+label+" int64 n = 1; int64 legacy = 2; }", "message M { int64 n = 1; }",
			"", "steps: [{coalesce: n, from: [n, legacy]}]")
		warns := slices.ContainsFunc(j.plan.Findings, func(f finding.Finding) bool { return f.Rule == "no-presence" })
		if warns != c.warns {
			t.Errorf("%q: findings are %v", label, j.plan.Findings)
		}
		j.want("legacy: 7", c.out)
		j.want("n: 0 legacy: 7", "")
	}
}

func TestProtobufToAndFromAvro(t *testing.T) {
	const (
		asAvro = `{"type": "record", "name": "M", "fields": [
			{"name": "id", "type": "long"},
			{"name": "note", "type": ["null", "string"]},
			{"name": "at", "type": {"type": "long", "logicalType": "timestamp-micros"}},
			{"name": "day", "type": {"type": "int", "logicalType": "date"}},
			{"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}},
			{"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["PAID", "NEW"]}},
			{"name": "sizes", "type": {"type": "array", "items": "int"}},
			{"name": "tags", "type": {"type": "map", "values": "double"}}]}`
		asProtobuf = `import "google/protobuf/timestamp.proto"; import "google/type/date.proto"; import "confluent/type/decimal.proto";
			message M {
				uint64 id = 1; optional string note = 2; google.protobuf.Timestamp at = 3; google.type.Date day = 4;
				confluent.type.Decimal price = 5; State state = 6; repeated sint32 sizes = 7; map<string, double> tags = 8;
			}
			enum State { NEW = 0; PAID = 1; }`
		text = `id: 9007199254740993 at {seconds: 1700000000 nanos: 123456000} day {year: 2024 month: 2 day: 29}
			price {value: "\xf8\x31" scale: 2} state: PAID sizes: [-1, 0] tags {key: "k" value: 0.5}`
	)
	record := map[string]any{
		"id": int64(9007199254740993), "note": nil, "at": time.UnixMicro(1700000000123456), "day": time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC),
		"price": big.NewRat(-1999, 100), "state": "PAID", "sizes": []int{-1, 0}, "tags": map[string]any{"k": 0.5},
	}
	there := newProtobufJob(t, asAvro, asProtobuf, "", "steps: [{cast: id}, {cast: at}]")
	parsed, err := avro.ParseWithCache(asAvro, "", new(avro.SchemaCache))
	there.check(err)
	encoded, err := avro.Config{DisableBlockSizeHeader: true}.Freeze().Marshal(parsed, record)
	there.check(err)
	there.wantSame(there.apply(there.frame("", encoded), "\x00"), there.marshal(there.to, text))

	back := newProtobufJob(t, asProtobuf, asAvro, "", "steps: [{cast: id}, {cast: at}, {cast: day}, {cast: price}, {cast: state}]")
	if got := back.apply(back.frame("\x00", back.marshal(back.from, text)), ""); !bytes.Equal(got, encoded) {
		t.Errorf("got % x, want % x", got, encoded)
	}
	for field, change := range map[string][2]string{
		"id": {"9007199254740993", "9223372036854775808"}, "at": {"123456000", "123456789"}, "state": {"PAID", "5"},
	} {
		back.wantFailure(back.frame("\x00", back.marshal(back.from, strings.Replace(text, change[0], change[1], 1))), field+": ")
	}
}
