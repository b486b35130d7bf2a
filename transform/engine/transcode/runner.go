package transcode

import (
	"context"
	"errors"

	"github.com/migrate/migrate/transform/budget"
	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/engine/program"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/value"
)

// Runner puts records through a Program, reusing its memory. It serves one goroutine.
type Runner struct {
	program    *Program
	machine    program.Machine
	key, value part
	budget     budget.Budget // of the record
	pairs      map[pairKey]*pair
	lastKey    pairKey
	lastPair   *pair
}

// NewRunner returns a Runner of the program.
func (p *Program) NewRunner() *Runner {
	r := &Runner{
		program: p, pairs: map[pairKey]*pair{},
		key:   part{program: p, isKey: true, name: "$key", unframed: p.unframedKeys},
		value: part{program: p, unframed: p.unframedValues},
	}
	r.key.tree.Shared = &r.budget
	r.value.tree.Shared = &r.budget
	r.machine.Input.Budget = &r.budget
	return r
}

// Apply returns what the plan makes of a record. The error is a *RecordError, an
// *UnplannedSchemaError, or whatever the binding's Lookup returned.
func (r *Runner) Apply(ctx context.Context, in *Record) (Result, error) {
	r.budget.Reset(len(in.Key) + len(in.Value))
	err := r.value.read(ctx, in.Value, in.Headers)
	result := Result{Key: in.Key, Writer: r.value.id}
	if err == nil && r.program.plan.Key != nil {
		err = r.key.read(ctx, in.Key, in.Headers)
	}
	if err != nil {
		return result, err
	}
	code := r.pair(pairKey{r.value.writer, r.key.writer})
	if code.err != nil {
		return result, code.err
	}
	r.describe(in)

	keep, tombstone, err := r.decide(code)
	if err != nil {
		return result, err
	}
	// On a compacted topic, to write nothing would leave the key with an older value.
	if !keep && (!r.program.binding.Compacted || in.Key == nil) {
		result.Filtered = true
		return result, nil
	}
	if code.key != nil {
		if result.Key, err = r.key.write(&r.machine, code.key); err != nil {
			return result, err
		}
	}
	if code.value != nil && keep && !tombstone {
		result.Value, err = r.value.write(&r.machine, code.value)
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

func (r *Runner) describe(in *Record) {
	input := &r.machine.Input
	input.Docs[expression.Key], input.Docs[expression.Value] = r.key.doc(), r.value.doc()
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
