package protobuf_test

import (
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/protobuf"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/plantest"
)

var declaration = regexp.MustCompile(`([\w.]+)(>?) f(\d+) = \d+`)

// otherTypes are what a field's type may become.
var otherTypes = map[string][]string{
	"int32": {"int64", "sint32"}, "sint32": {"sfixed64", "int32"}, "uint32": {"uint64", "int64"}, "fixed32": {"uint32"},
	"int64": {"int32", "uint64", "sint64"}, "uint64": {"int64", "fixed32"}, "sfixed64": {"uint32"}, "float": {"double"},
}

// changed gives some fields another number or type, and returns the casts that this needs.
func changed(t *rapid.T, text string) (string, []string) {
	var steps []string
	messages := strings.SplitAfter(text, "message Nested")
	for i := range messages {
		messages[i] = declaration.ReplaceAllStringFunc(messages[i], func(field string) string {
			parts := declaration.FindStringSubmatch(field)
			typ, name := parts[1], parts[3]
			number, _ := strconv.Atoi(name)
			if rapid.IntRange(0, 3).Draw(t, "renumber") == 3 {
				number = map[bool]int{true: number + 5, false: number%1000 + 100}[number <= 5]
			}
			if others := otherTypes[typ]; others != nil && rapid.Bool().Draw(t, "retype") {
				typ = rapid.SampledFrom(others).Draw(t, "type")
				path := fmt.Sprintf("<M%d>.f%s", i, name)
				if parts[2] != "" {
					path += "{}"
				} else if strings.Contains(messages[i], "repeated "+field) {
					path += "[]"
				}
				steps = append(steps, "cast: '"+path+"'")
			}
			return fmt.Sprintf("%s%s f%s = %d", typ, parts[2], name, number)
		})
	}
	return strings.Join(messages, ""), steps
}

// loadChange leaves out the steps for messages that the first does not reach.
func loadChange(from, to string, steps []string) *plan.Plan {
	const firstLine = 9
	for {
		p := plantest.Plan{From: []string{from}, To: to, Steps: strings.Join(steps, "\n"), Extension: ".proto"}.Load()
		if p.Valid() {
			return p
		}
		before := len(steps)
		for _, f := range p.Findings {
			if i := f.Line - firstLine; f.Severity == finding.Error && i >= 0 && i < len(steps) {
				steps[i] = ""
			}
		}
		if steps = slices.DeleteFunc(steps, func(s string) bool { return s == "" }); len(steps) == before {
			return nil
		}
	}
}

func TestFlatAgreesWithTheGeneralPath(t *testing.T) {
	var flatWrites, generalWrites int
	rapid.Check(t, func(t *rapid.T) {
		from := protobuf.RandomSchema(t)
		to, steps := changed(t, from)
		p := loadChange(from, to, steps)
		if p == nil {
			t.Skip("the change needs other steps")
		}
		runner := func(general bool) *transcode.Runner {
			lookup := func(context.Context, framing.ID) (*schema.Schema, error) { return p.LatestValue().Schema, nil }
			program, err := transcode.Compile(p, transcode.Binding{Lookup: lookup, OutputIDs: []uint32{2}, GeneralPath: general})
			if err != nil {
				t.Fatal(err)
			}
			return program.NewRunner()
		}
		flat, general := runner(false), runner(true)
		compare := func(body []byte) {
			in := &transcode.Record{Value: slices.Concat(framing.Append(nil, 1), []byte{0}, body)}
			want, wantErr := general.Apply(context.Background(), in)
			got, err := flat.Apply(context.Background(), in)
			if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(err, wantErr) {
				t.Fatalf("%s\n%s\n%x\nflat:    %x, %v\ngeneral: %x, %v", from, to, body, got.Value, err, want.Value, wantErr)
			}
		}
		draw := protobuf.RandomRecords(t, from)
		for i := range 6 {
			body := draw(i%2 == 0)
			compare(body)
			for range min(len(body), 10) {
				broken := slices.Clone(body)
				at := int(rapid.Uint64().Draw(t, "place")*0x9e3779b97f4a7c15>>33) % len(body)
				broken[at] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
				compare(broken)
			}
		}
		_, declined := flat.General()
		_, written := general.General()
		flatWrites += written - declined
		generalWrites += declined
	})
	if flatWrites < generalWrites/2 {
		t.Errorf("only %d records took the flat path, and %d did not", flatWrites, generalWrites)
	}
	t.Logf("%d records took the flat path, and %d did not", flatWrites, generalWrites)
}
