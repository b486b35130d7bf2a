package program_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/engine/program"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/plantest"
)

// schemaFile is a record with the one field x.
type schemaFile struct{ extension, text string }

func inAvro(typ string) schemaFile { return schemaFile{".avsc", plantest.Record("R", "x "+typ)} }

func inJSON(schema string) schemaFile {
	return schemaFile{".json", `{"type":"object","required":["x"],"properties":{"x":` + schema + `}}`}
}

// inProtobuf takes the field's declaration, and any types that it needs.
func inProtobuf(field string, types ...string) schemaFile {
	return schemaFile{".proto", `syntax = "proto3"; import "google/protobuf/timestamp.proto"; import "google/type/date.proto";
		import "confluent/meta.proto"; import "confluent/type/decimal.proto"; message R { ` + field + `; }` + strings.Join(types, " ")}
}

func debezium(on, name string) string {
	return fmt.Sprintf(`{"type":%q,"connect.name":"io.debezium.time.%s"}`, on, name)
}

func logical(on, name string) string { return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, on, name) }

// The payloads are made by hand, so that they can hold what their schemas forbid.
func avroLong(n int64) string       { return string(binary.AppendVarint(nil, n)) }
func avroString(text string) string { return avroLong(int64(len(text))) + text }
func jsonX(text string) string      { return `{"x":` + text + `}` }

// change is a plan for one record, with steps as plantest takes them but divided by " | ".
type change struct {
	from, to schemaFile
	steps    string
	in       string
	// want is the JSON of the target's x; after "!", part of a record error; after "?", part of a finding.
	want string
}

func (c change) load() *plan.Plan {
	lines := fmt.Sprintf("  from: [from%s]\n  to: to%s\n", c.from.extension, c.to.extension)
	steps, drops := strings.CutPrefix(c.steps, "unknown: drop | ")
	if drops {
		lines += "  unknown: drop\n"
	}
	if steps != "" {
		lines += "  steps:\n    - {" + strings.ReplaceAll(steps, " | ", "}\n    - {") + "}\n"
	}
	return plantest.Plan{Files: map[string]string{"from" + c.from.extension: c.from.text, "to" + c.to.extension: c.to.text}}.LoadValue(lines)
}

// compile returns a function that makes the target's payload, with no allocation of its own.
func compile(p *plan.Plan) func(payload []byte) ([]byte, error) {
	section := p.Values[0]
	source := section.From[0]
	code, _ := section.Compile(source, plan.ValueVersion(source, nil))
	var (
		tree    codec.Tree
		machine program.Machine
		out     []byte
	)
	return func(payload []byte) ([]byte, error) {
		tree.Reset(payload)
		ref, err := source.Codec.Read(&tree)
		if err == nil {
			ref, err = machine.Run(code, &tree, ref)
		}
		if err == nil {
			out, err = section.To.Codec.Write(out[:0], &tree, ref)
		}
		return out, err
	}
}

func (c change) outcome() string {
	p := c.load()
	if p.Findings.Has(finding.Error) {
		return fmt.Sprint("?", p.Findings)
	}
	out, err := compile(p)([]byte(c.in))
	if err != nil {
		return "!" + err.Error()
	}
	target := p.Values[0].To
	record, err := datum.Decode(target.Schema.Format, target.Codec, out)
	if err != nil {
		return "unreadable: " + err.Error()
	}
	x, _ := record.(value.Record).Get("x")
	return string(value.AppendJSON(nil, x))
}

func check(t *testing.T, changes []change) {
	t.Helper()
	for i, c := range changes {
		got := c.outcome()
		refused := strings.ContainsAny(c.want[:1], "!?")
		if got != c.want && (!refused || got[0] != c.want[0] || !strings.Contains(got, c.want[1:])) {
			t.Errorf("row %d, %q with {%s}:\n got %s\nwant %s", i, c.in, c.steps, got, c.want)
		}
	}
}
