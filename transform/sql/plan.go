package sql

import (
	"cmp"

	"github.com/expr-lang/expr/ast"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/planfile"
)

// CheckValues refuses a plan that does not take every value through an entry's steps, which is what a dialect translates.
func CheckValues(p *plan.Plan) finding.List {
	const remedy = "run the plan with migrate run"
	switch {
	case p.CopiesValues():
		return finding.List{Refusal(finding.Pos{File: p.File.File}, "", "a plan with no `value` copies bytes, and has no columns to write as SQL", remedy)}
	case len(p.Skipped) > 0:
		return finding.List{Refusal(p.Skipped[0].File.Pos, "", "`skip` has no form in SQL, where a table has one record type", remedy)}
	}
	return nil
}

// StepPos finds the condition of that name, or else the last step that makes a target field, or else the target's schema.
func StepPos(p *plan.Plan, path string) finding.Pos {
	entry := p.Values[0].File
	pos := entry.To.Pos
	for _, step := range entry.Steps {
		if step.Op == planfile.Rename && step.To.Value == path || step.Op != planfile.Rename && step.Op != planfile.Drop && step.Path.Value == path {
			pos = step.Path.Pos
		}
	}
	return cmp.Or(map[string]finding.Pos{"where": p.File.Where.Pos, "tombstone_if": p.File.TombstoneIf.Pos}[path], pos)
}

// CallOf returns the parts of a call, which expr parses in two ways.
func CallOf(n ast.Node) (name string, args []ast.Node, ok bool) {
	switch n := n.(type) {
	case *ast.CallNode:
		return n.Callee.String(), n.Arguments, true
	case *ast.BuiltinNode:
		return n.Name, n.Arguments, true
	}
	return "", nil, false
}

// IsText reports whether SQL holds the type as a string.
func IsText(t *model.Type) bool {
	return t.Kind == model.String || t.Kind == model.Enum || t.Kind == model.UUID
}

// IsExact reports whether the type is a number, and no float.
func IsExact(t *model.Type) bool { return t.Kind == model.Int || t.Kind == model.Decimal }
