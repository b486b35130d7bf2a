//go:build e2e && peers

package iceberg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan/example"
)

const (
	view   = table + "_migrated"
	ansiOn = "SET spark.sql.ansi.enabled = true"
	// A view's readers choose their own mode, so nothing may rest on ANSI's checks.
	ansiOff = "SET spark.sql.ansi.enabled = false"
)

func TestOnSpark(t *testing.T) {
	spark := startSession(t)
	spark.run(t, "CREATE NAMESPACE lake.shop")
	eachMigration(t, func(t *testing.T, m migration) {
		job := newJob(t, m)
		create := func(t *testing.T, columns string, rows ...string) {
			spark.run(t, fmt.Sprintf("DROP VIEW IF EXISTS %s;\nDROP TABLE IF EXISTS %s;\nCREATE TABLE %[2]s %s", view, table, columns))
			spark.append(t, rows...)
		}
		rows, want := job.runAll(t, m.file("records"))

		t.Run("alter", func(t *testing.T) {
			create(t, m.file("columns"), rows...)
			script, readers := m.script(t, false), table
			if strings.Contains(script, "CREATE VIEW") {
				readers = view
			}
			spark.run(t, script+ansiOff)
			// Then the table is fed from the target topic.
			spark.append(t, want...)
			compare(t, spark.read(t, readers), slices.Concat(want, want))
		})
		t.Run("rewrite", func(t *testing.T) {
			create(t, m.file("columns"), rows...)
			spark.run(t, "ALTER TABLE "+table+" ADD COLUMN unplanned INT")
			if r := spark.try(t, m.script(t, true)); !strings.Contains(r.Error, "would lose struct<unplanned:int>") {
				t.Fatalf("with a column that the plan does not know: %q", r.Error)
			}
			spark.run(t, "ALTER TABLE "+table+" DROP COLUMN unplanned;\n"+m.script(t, true))
			compare(t, spark.read(t, table), want)
		})
		if columns := m.file("mistyped"); columns != "" {
			t.Run("mistyped", func(t *testing.T) {
				create(t, columns, rows...)
				for _, form := range forms {
					if r := spark.try(t, m.script(t, form.rewrite)); !strings.Contains(r.Error, "is not true") {
						t.Errorf("%s: %q", form.file, r.Error)
					}
				}
			})
		}
		for i, record := range slices.Collect(strings.Lines(m.file("misfits"))) {
			t.Run(fmt.Sprint("misfit", i+1), func(t *testing.T) {
				row, _, err := job.run(t, record)
				if _, ok := errors.AsType[*transcode.RecordError](err); !ok {
					t.Fatalf("the job does not fail on %s: %v", record, err)
				}
				create(t, m.file("columns"), row)
				scripts := []string{strings.Replace(m.script(t, true), ansiOn, ansiOff, 1)}
				if i == 0 {
					scripts = append(scripts, m.script(t, false))
				}
				for _, script := range scripts {
					r := spark.try(t, script)
					if t.Logf("%.200s", r.Error); r.Error == "" || r.Invalid {
						t.Errorf("Spark did not fail on the row %s", row)
					}
				}
				if i == 0 {
					compare(t, spark.read(t, table), []string{row})
				}
			})
		}
	})
}

// job is the program that migrate run would use.
type job struct {
	program *transcode.Program
	source  *schema.Schema
}

const sourceID, targetID = 1, 2

func newJob(t *testing.T, m migration) job {
	output := m.plan.Outputs()[0]
	source := output.Sources[len(output.Sources)-1]
	if from := m.file("from"); from != "" {
		source = must(schema.ReadFile(filepath.Join(m.folder, from)))(t)
	}
	lookup := func(_ context.Context, id framing.ID) (*schema.Schema, error) {
		return map[uint32]*schema.Schema{sourceID: source, targetID: output.Schema}[id.Number], nil
	}
	return job{must(transcode.Compile(m.plan, transcode.Binding{Lookup: lookup, OutputIDs: []uint32{targetID}}))(t), source}
}

// run returns a record in full, and what the job makes of it. That is empty if it writes no value.
func (j job) run(t *testing.T, record string) (row, result string, err error) {
	data := must(example.Encode(j.source, sourceID, record))(t)
	row = must(j.program.Show(t.Context(), data, nil, false))(t)
	r, err := j.program.NewRunner().Apply(t.Context(), &transcode.Record{Key: []byte("k"), Value: data})
	if err == nil && !r.Filtered && r.Value != nil {
		result = must(j.program.Show(t.Context(), r.Value, nil, false))(t)
	}
	return row, result, err
}

func (j job) runAll(t *testing.T, records string) (rows, results []string) {
	for record := range strings.Lines(records) {
		row, result, err := j.run(t, record)
		if err != nil {
			t.Fatalf("%s: %v", record, err)
		}
		if rows = append(rows, row); result != "" {
			results = append(results, result)
		}
	}
	if results == nil {
		t.Fatal("the job makes no record")
	}
	return rows, results
}

// compare takes rows in any order, but their fields only in the same one.
func compare(t *testing.T, got, want []string) {
	t.Helper()
	sorted := func(rows []string) string {
		var texts []string
		for _, row := range rows {
			decoder := json.NewDecoder(strings.NewReader(row))
			decoder.UseNumber()
			texts = append(texts, normal(t, decoder))
		}
		slices.Sort(texts)
		return strings.Join(texts, "\n")
	}
	if got, want := sorted(got), sorted(want); got != want {
		t.Errorf("Spark has\n%s\nand the job makes\n%s", got, want)
	}
}

// normal writes a JSON value with one spelling for each number and time, and without null members.
func normal(t *testing.T, decoder *json.Decoder) string {
	switch token := must(decoder.Token())(t).(type) {
	case json.Number:
		n, _ := new(big.Rat).SetString(string(token))
		return n.RatString()
	case string:
		for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05.999999999"} {
			if at, err := time.Parse(layout, token); err == nil {
				return at.UTC().Format(layout)
			}
		}
		return fmt.Sprintf("%q", token)
	case json.Delim:
		var parts []string
		for decoder.More() {
			part := normal(t, decoder)
			if token == '{' {
				part += ":" + normal(t, decoder)
			}
			if token == '[' || !strings.HasSuffix(part, ":<nil>") {
				parts = append(parts, part)
			}
		}
		return fmt.Sprint(token, strings.Join(parts, " "), must(decoder.Token())(t))
	default:
		return fmt.Sprint(token)
	}
}
