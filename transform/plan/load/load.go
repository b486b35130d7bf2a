// Package load gives a plan with all that can be known of it from files: its checks, and its examples run.
package load

import (
	"slices"

	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/format/textfile"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/plan/example"
)

// File reads a plan. The error is for a file that cannot be read; all else is in the plan's findings.
func File(path string) (*plan.Plan, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Text(path, []byte(text), nil), nil
}

// Text is File for a plan that is not on the disk yet. The overlay holds its new schema files, by clean path.
func Text(path string, text []byte, overlay map[string]string) *plan.Plan {
	p := plan.Load(path, text, schema.Files{Overlay: overlay})
	p.Findings = slices.Concat(p.Findings, example.Run(p)).Sorted()
	return p
}
