package transcode

import (
	"context"
	"errors"

	"github.com/migrate/migrate/transform/budget"
	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/engine/program"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/model/value"
)

// Runner puts records through a Program, reusing its memory. It serves one goroutine.
type Runner struct {
	program    *Program
	machine    program.Machine
	key, value *part
	budget     budget.Budget // of the record
	pairs      map[pairKey]*pair
	lastKey    pairKey
	lastPair   *pair
	unknownIDs map[framing.ID]bool // that copied keys seemed to start with
}

// NewRunner returns a Runner of the program.
func (p *Program) NewRunner() *Runner {
	r := &Runner{program: p, pairs: map[pairKey]*pair{}, unknownIDs: map[framing.ID]bool{}}
	r.key = r.newPart(true, "$key", p.unframedKeys)
	r.value = r.newPart(false, "", p.unframedValues)
	r.machine.Input.Budget = &r.budget
	return r
}

// Apply returns what the plan makes of a record. The error is a *RecordError, an
// *UnplannedSchemaError, or whatever the binding's Lookup returned.
func (r *Runner) Apply(ctx context.Context, in *Record) (Result, error) {
	r.budget.Reset(len(in.Key) + len(in.Value))
	err := r.value.read(ctx, in.Value, in.Headers)
	switch {
	case err != nil:
	case r.program.plan.Key != nil:
		err = r.key.read(ctx, in.Key, in.Headers)
	case r.program.readsCopiedKey:
		r.machine.Input.KeyContent, err = r.openKey(ctx, in)
	}
	if err != nil {
		return Result{Key: in.Key, Writer: r.value.id}, err
	}
	if len(r.value.readings) > 1 || len(r.key.readings) > 1 {
		return r.applyEach(in)
	}
	return r.apply(in, r.value.readings[0], r.key.readings[0])
}

func (r *Runner) apply(in *Record, value, key *reading) (Result, error) {
	result := Result{Key: in.Key, Writer: r.value.id}
	if value.writer != nil && value != &r.value.framed {
		result.Version = value.writer.Name
	}
	types := pairKey{value.writer, key.writer}
	// A tombstone has no value to make a key of. With a key of nulls it would delete another record.
	if in.Key == nil && r.program.nullKey != nil && (in.Value != nil || !r.program.plan.Key.Steps.Reads().Value) {
		types.key = r.program.nullKey
	}
	code := r.pair(types)
	if code.err != nil {
		return result, code.err
	}
	r.describe(in, value, key)

	keep, tombstone, err := r.decide(code)
	if err != nil {
		return result, err
	}
	if code.key != nil && (keep || r.program.binding.Compacted) {
		if in.Key == nil {
			key.blank(types.key.Model(), r.program.fillsKeyFields)
		}
		if result.Key, err = r.key.write(&r.machine, code.key, key, types.key); err != nil {
			return result, err
		}
	}
	// On a compacted topic, to write nothing would leave the key with an older value.
	if !keep && (!r.program.binding.Compacted || result.Key == nil) {
		result.Filtered = true
		return result, nil
	}
	if code.value != nil && keep && !tombstone {
		result.Value, err = r.value.write(&r.machine, code.value, value, value.writer)
	}
	return result, err
}

func (r *Runner) pair(key pairKey) *pair {
	if r.lastPair == nil || key != r.lastKey {
		if r.pairs[key] == nil {
			r.pairs[key] = r.program.pair(key)
		}
		r.lastKey, r.lastPair = key, r.pairs[key]
	}
	return r.lastPair
}

func (r *Runner) describe(in *Record, value, key *reading) {
	input := &r.machine.Input
	input.Docs[expression.Key], input.Docs[expression.Value] = key.doc(), value.doc()
	input.Docs[expression.Source], input.Docs[expression.Item] = input.Docs[expression.Value], expression.Doc{}
	input.RawKey, input.Headers = in.Key, in.Headers
	input.TimestampMillis, input.Partition, input.Offset = in.Timestamp.UnixMilli(), in.Partition, in.Offset
}

func (r *Runner) decide(code *pair) (keep, tombstone bool, err error) {
	keep = true
	if code.where != nil {
		keep, err = r.test("where", code.where)
	}
	if keep && code.tombstoneIf != nil {
		tombstone, err = r.test("tombstone_if", code.tombstoneIf)
	}
	return keep, tombstone, err
}

func (r *Runner) test(name string, condition *expression.Program) (bool, error) {
	result, err := condition.Run(&r.machine.VM, &r.machine.Input)
	answer, ok := result.(bool)
	if err == nil && !ok {
		err = &codec.DataError{Value: value.Show(result), Reason: "is neither true nor false", Remedy: "say what null means, with `?? false` or `?? true`"}
	}
	if err != nil {
		e := recordError("", err)
		if e.Field != "$" {
			name += " " + e.Field
		}
		e.Field = name
		return false, e
	}
	return answer, nil
}

// fault sorts an error from reading or writing a part.
func fault(part string, err error) error {
	if lookup, ok := errors.AsType[*lookupError](err); ok {
		return lookup.error
	}
	return recordError(part, err)
}
