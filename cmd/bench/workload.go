package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hamba/avro/v2"

	"github.com/migrate/migrate/transform/format/schema"
)

// workload is a kind of record with its migration. Records are written and checked with hamba/avro, or with Google's Protobuf library.
type workload struct {
	source, target string // schemas
	protobuf       bool   // they are Protobuf, and not Avro
	steps          string // a YAML list
	zstd           bool   // its batches are compressed so, and not with snappy
	batchBytes     int    // the size of its batches before compression; if 0, it follows the producer's timing
	hot            bool   // all its records are in the first partition
	// write writes all of record n that follows the schema id.
	write func(w *avro.Writer, n int)
	// want is what record n must become.
	want func(n int) map[string]any
}

// parse parses one of the workload's schemas.
func (w workload) parse(text string) (*schema.Schema, error) {
	if w.protobuf {
		return schema.ParseText(schema.Text{Type: "PROTOBUF", Text: text})
	}
	return schema.ParseText(schema.Text{Text: text})
}

// encoder returns a function that makes the framed value of record n.
func (w workload) encoder(schemaID uint32) func(n int) []byte {
	out := avro.NewWriter(nil, 1024)
	return func(n int) []byte {
		out.Reset(nil)
		w.write(out, n)
		value := make([]byte, 1, 5+out.Buffered())
		return append(binary.BigEndian.AppendUint32(value, schemaID), out.Buffer()...)
	}
}

// writePlan writes the files of a job that is named as its target, and returns the plan's path.
func (w workload) writePlan(dir, source, target string) (string, error) {
	from, to := "source.avsc", "target.avsc"
	if w.protobuf {
		from, to = "source.proto", "target.proto"
	}
	plan := fmt.Sprintf("version: 1\nname: %[2]s\nsource:\n  topic: %[1]s\ntarget:\n  topic: %[2]s\nvalue:\n  from:\n    - %[3]s\n  to: %[4]s\n  steps:\n", source, target, from, to)
	for line := range strings.Lines(w.steps) {
		plan += "    " + line
	}
	var err error
	for name, text := range map[string]string{"plan.yaml": plan, from: w.source, to: w.target} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return filepath.Join(dir, "plan.yaml"), err
}

// wideRows is a table of 200 columns, text and numbers by turns. One in ten is renamed, and one in ten is widened.
func wideRows() workload {
	const columns = 200
	var source, target, steps []string
	names := make([]string, columns)
	for i := range names {
		name, from := fmt.Sprint("column_", i), [2]string{"int", "string"}[i%2]
		to := from
		names[i] = name
		switch i % 10 {
		case 0:
			to = "long"
		case 5:
			names[i] = fmt.Sprint("renamed_", i)
			steps = append(steps, fmt.Sprintf("- rename: %s\n  to: %s\n", name, names[i]))
		}
		source = append(source, fmt.Sprintf(`{"name":%q,"type":%q}`, name, from))
		target = append(target, fmt.Sprintf(`{"name":%q,"type":%q}`, names[i], to))
	}
	record := func(fields []string) string {
		return `{"type":"record","name":"Row","fields":[` + strings.Join(fields, ",") + `]}`
	}
	cells := func(n int, visit func(column, number int)) {
		r := rand.New(rand.NewPCG(uint64(n), 2))
		for i := range columns {
			visit(i, r.IntN(1_000_000))
		}
	}
	return workload{
		source: record(source), target: record(target), steps: strings.Join(steps, ""),
		write: func(w *avro.Writer, n int) {
			cells(n, func(column, number int) {
				if column%2 == 0 {
					w.WriteInt(int32(number))
				} else {
					w.WriteString(strconv.Itoa(number))
				}
			})
		},
		want: func(n int) map[string]any {
			want := map[string]any{}
			cells(n, func(column, number int) { want[names[column]] = number })
			return want
		},
	}
}
