package transform

import (
	"context"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model/value"
)

type (
	// SchemaID names a schema in the registry, by Number or by GUID.
	SchemaID = framing.ID
	// Header is one header of a record.
	Header = expression.Header
	// Record is a source record. A nil Value is a tombstone.
	Record = transcode.Record
	// Result is what becomes of a record: a key and a value, or nothing if it is Filtered.
	Result = transcode.Result
	// Runner puts records through a Program with Apply. It serves one goroutine.
	Runner = transcode.Runner
	// RecordError says why one record cannot be copied. Its Reason holds nothing from the record.
	RecordError = transcode.RecordError
	// UnplannedSchemaError says that a record was written with a schema that the plan does not cover.
	UnplannedSchemaError = transcode.UnplannedSchemaError
	// Difference is one field in which two records disagree.
	Difference = datum.Difference
)

// ErrNoSuchSchema is what a Binding's Lookup returns, or wraps, when the registry has answered
// that it has no such schema. That is a fault of the record; any other error is passed on.
var ErrNoSuchSchema = transcode.ErrNoSuchSchema

// Binding ties a plan to one registry and one target topic.
type Binding struct {
	Lookup func(context.Context, SchemaID) (*Schema, error)
	// OutputIDs holds the registry's id for each of Plan.Outputs.
	OutputIDs []uint32
	// Compacted makes a tombstone of each filtered record, since its key would else keep a stale value.
	Compacted bool
}

// Program is a plan that is ready for records. It compiles each writer schema when it
// first meets it, and is safe for concurrent use.
type Program struct{ compiled *transcode.Program }

// Compile readies a valid plan. One that still needs review compiles too, for a dry run.
func (p *Plan) Compile(b Binding) (*Program, error) {
	lookup := func(ctx context.Context, id SchemaID) (*schema.Schema, error) {
		s, err := b.Lookup(ctx, id)
		if err != nil {
			return nil, err
		}
		return s.parsed, nil
	}
	compiled, err := transcode.Compile(p.checked, transcode.Binding{Lookup: lookup, OutputIDs: b.OutputIDs, Compacted: b.Compacted})
	if err != nil {
		return nil, err
	}
	return &Program{compiled}, nil
}

// NewRunner returns a Runner for one goroutine.
func (p *Program) NewRunner() *Runner { return p.compiled.NewRunner() }

// Show returns a key or value of either topic as JSON. One without a schema id is shown as a string.
func (p *Program) Show(ctx context.Context, data []byte, headers []Header, key bool) (string, error) {
	v, err := p.compiled.Decode(ctx, data, headers, key)
	if err != nil {
		return "", err
	}
	return string(value.AppendJSON(nil, v)), nil
}

// Diff lists the fields in which two keys or two values differ. It can be empty for different bytes.
func (p *Program) Diff(ctx context.Context, want, got []byte, key bool) ([]Difference, error) {
	wanted, err := p.compiled.Decode(ctx, want, nil, key)
	if err != nil {
		return nil, err
	}
	found, err := p.compiled.Decode(ctx, got, nil, key)
	if err != nil {
		return nil, err
	}
	return datum.Diff(wanted, found), nil
}

// WriterSchemaID returns the schema that a key or value says it was written with, in its prefix or in a header.
func WriterSchemaID(data []byte, headers []Header, key bool) (SchemaID, bool) {
	return transcode.WriterID(data, headers, key)
}
