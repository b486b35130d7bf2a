package derive_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/plan/example"
	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/planner/derive"
	"github.com/migrate/migrate/transform/planner/draft"
)

func read(t *testing.T, file string) *schema.Schema {
	t.Helper()
	s, err := schema.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func typeOf(t *testing.T, s *schema.Schema) *model.Type {
	t.Helper()
	root, err := s.Codec()
	if err != nil {
		t.Fatal(err)
	}
	return root.Type()
}

// drafted returns the plan for a request, which is not written to the disk.
func drafted(t *testing.T, r derive.Request, accept bool, sources ...*schema.Schema) (*draft.Draft, error) {
	t.Helper()
	change, err := derive.Parse(r)
	if err != nil {
		return nil, err
	}
	return draft.New(draft.Input{
		File: filepath.Join("no such folder", "p.yaml"), Source: "orders", Target: "orders-v2",
		Schemas: draft.Schemas{Value: draft.Side{From: sources}, Accept: accept},
		Derive:  func(in *draft.Schemas) error { return change.Derive("orders", in) },
	})
}

func targetText(d *draft.Draft) string { return d.Plan.Values[0].To.Schema.Document.Text() }

func findings(d *draft.Draft, severities ...finding.Severity) string {
	var lines []string
	for _, f := range d.Plan.Findings {
		if slices.Contains(severities, f.Severity) {
			lines = append(lines, f.String())
		}
	}
	return strings.Join(lines, "\n")
}

// migrated returns what a plan makes of a record.
func migrated(d *draft.Draft, record any) (any, error) {
	out, err := example.Apply(d.Plan, planfile.Example{In: datum.ToLiteral(record), Out: datum.ToLiteral(value.Record{})})
	return out.Value, err
}

// madeUp returns a value with something in every field, down to some depth. The seed chooses among branches and symbols.
func madeUp(t *model.Type, seed, depth int) any {
	switch t.Kind {
	case model.Record:
		record := value.Record{}
		oneofs := map[string]bool{}
		for _, f := range t.Struct.Fields {
			if depth <= 0 && f.CanBeEmpty() && f.Oneof == "" || oneofs[f.Oneof] {
				continue
			}
			oneofs[f.Oneof] = f.Oneof != ""
			record = append(record, value.Member{Name: f.Name, Value: madeUp(f.Type, seed, depth-1)})
		}
		return record
	case model.Array:
		if depth <= 0 {
			return []any{}
		}
		return []any{madeUp(t.Elem, seed, depth-1)}
	case model.Map:
		if depth <= 0 {
			return value.Map{}
		}
		return value.Map{{Key: madeUp(t.Key, seed, 0), Value: madeUp(t.Elem, seed, depth-1)}}
	case model.Union:
		branch := t.Branches[seed%len(t.Branches)]
		return value.Branch{Name: branch.BranchName(), Value: madeUp(branch, seed, depth)}
	case model.Enum:
		return t.Symbols[seed%len(t.Symbols)]
	case model.String:
		return "text"
	case model.Int:
		return int64(1)
	default:
		return datum.Zero(t)
	}
}
