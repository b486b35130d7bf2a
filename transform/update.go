package transform

import (
	"fmt"
	"strings"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/textfile"
	"github.com/migrate/migrate/transform/plan/planfile"
	"github.com/migrate/migrate/transform/planner/draft"
)

// UpdatePlan takes new source versions, record types and targets into the plan at path, with the
// steps that they need. Every step, comment and line ending that is there stays as it is.
// A plan whose shape is at fault comes back unchanged, with its findings.
func UpdatePlan(path string, in DraftSchemas) (*Draft, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	p, findings := planfile.Parse(path, []byte(text))
	if findings.Has(finding.Error) {
		return newDraft(draft.Files{Plan: path, Replaces: text, Text: []byte(text)}, nil), nil
	}
	result, err := draft.Extend(p, in.input())
	if err != nil {
		return nil, err
	}
	edited, err := planfile.Edit([]byte(text), p)
	if err != nil {
		return nil, fmt.Errorf("cannot update %s: %w", path, err)
	}
	return newDraft(draft.Files{Plan: path, Replaces: text, Text: edited, Schemas: result.Schemas}, result.Warnings), nil
}

// SourceFile returns the file by which the plan lists a source schema of its values, or "" if it does not.
func (p *Plan) SourceFile(s *Schema) string {
	fingerprint := s.Fingerprint()
	for _, section := range p.checked.Values {
		for _, t := range section.From {
			if t.Schema.Fingerprint() == fingerprint {
				return strings.TrimSuffix(t.Name, "#"+t.Schema.Root)
			}
		}
	}
	return ""
}
