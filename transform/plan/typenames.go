package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan/planfile"
)

// checkTypeNames finds names that $type will never equal. In `where`, one would filter every record without an error.
func (p *Plan) checkTypeNames() {
	var known []string
	for _, s := range p.ValueReaders() {
		for _, t := range s.From {
			for _, root := range append([]*model.Type{t.Model()}, t.Model().Branches...) {
				if root.Name != "" && !slices.Contains(known, root.Name) {
					known = append(known, root.Name)
				}
			}
		}
	}
	for _, text := range p.expressions() {
		e, err := expression.Parse(text.Value)
		if err != nil || !e.ReadsType() {
			continue // its step or condition reports an error
		}
		if len(known) == 0 {
			p.fail(text.Pos, "unknown-type-name", "$type is always null, as the plan reads no value whose type has a name",
				"list the values' schemas in `value`; a JSON Schema is named by its title")
			continue
		}
		for _, name := range e.TypeNames() {
			p.checkTypeName(text.Pos, name, known)
		}
	}
}

func (p *Plan) checkTypeName(pos finding.Pos, name string, known []string) {
	if slices.Contains(known, name) {
		return
	}
	remedy := finding.Suggest(name, known)
	if i := slices.IndexFunc(known, func(full string) bool { return strings.HasSuffix(full, "."+name) }); i >= 0 {
		remedy = fmt.Sprintf("write the full name, %q", known[i])
	} else if remedy == "" {
		remedy = "it lists " + strings.Join(known, ", ") + "; to leave out another type, give that an entry with `skip: true`"
	}
	p.fail(pos, "unknown-type-name", fmt.Sprintf("$type is compared with %q, and the plan lists no such type", name), remedy)
}

// expressions returns every text of the plan that may be one.
func (p *Plan) expressions() []planfile.Text {
	all := []planfile.Text{p.File.Where, p.File.TombstoneIf}
	for _, s := range p.Sections() {
		for _, step := range s.File.Steps {
			all = append(all, step.Expr)
			all = append(all, step.From...)
		}
	}
	return slices.DeleteFunc(all, func(t planfile.Text) bool { return !t.IsSet() })
}
