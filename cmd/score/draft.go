package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/planner/draft"
)

// draftPlans returns the plans of `migrate plan --offline --old BEFORE --new AFTER`, without and with --accept.
func draftPlans(folder string, c change) (drafted, accepted *plan.Plan, err error) {
	from, err := readSchema(folder, before, c)
	if err != nil {
		return nil, nil, err
	}
	to, err := readSchema(folder, after, c)
	if err != nil {
		return nil, nil, err
	}
	file := filepath.Join(folder, c.name(), "plan.yaml") // never written
	if drafted, err = draftPlan(file, from, to, false); err != nil {
		return nil, nil, err
	}
	accepted, err = draftPlan(file, from, to, true)
	return drafted, accepted, err
}

func readSchema(folder, side string, c change) (*schema.Schema, error) {
	var files schema.Files
	for _, dir := range slices.Concat(c.importPaths, []string{"."}) {
		dir = filepath.Join(c.tree(folder, side), dir)
		if _, err := os.Stat(dir); err == nil {
			files.ImportPaths = append(files.ImportPaths, dir)
		}
	}
	name := c.schemaFile(folder, side)
	if c.Root != "" {
		name += "#" + c.Root
	}
	return files.Read(name)
}

func draftPlan(file string, from, to *schema.Schema, accept bool) (*plan.Plan, error) {
	in := draft.Input{File: file, Source: "old", Target: "new"}
	in.Value = draft.Side{From: []*schema.Schema{from}, To: []*schema.Schema{to}, FromGiven: true}
	in.Accept = accept
	drafted, err := draft.New(in)
	if err != nil {
		return nil, err
	}
	for _, f := range drafted.Plan.Findings {
		if f.Severity == finding.Error {
			return nil, fmt.Errorf("the draft is invalid: %s", f.Message)
		}
	}
	return drafted.Plan, nil
}
