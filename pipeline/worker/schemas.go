package worker

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/migrate/migrate/pipeline/job/lane"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka/retry"
	"github.com/migrate/migrate/pipeline/registry"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
)

var errSlowRegistry = errors.New("the schema registry is slow to answer")

// schemaOutage says that the registry gave no usable answer about a schema.
type schemaOutage struct {
	error
	id framing.ID
}

func (e schemaOutage) Unwrap() error { return e.error }

func asOutage(err error) (schemaOutage, bool) {
	if err == nil {
		return schemaOutage{}, false
	}
	return errors.AsType[schemaOutage](err)
}

// missingKey is that of a *bool in a look-up's context, which is set if the registry has no such schema.
type missingKey struct{}

// lookup asks the registry during a transaction, and so only briefly.
func (w *worker) lookup(ctx context.Context, id framing.ID) (*schema.Schema, error) {
	quiet := retry.Patiently(ctx, func(error) {}) // awaitSchema tells of an outage
	brief, cancel := context.WithTimeout(quiet, min(cmp.Or(w.options.TransactionTimeout, lane.TimeoutShared)/3, 2*time.Second))
	defer cancel()
	found, err := w.job.From.Registry.Lookup(brief, id)
	switch {
	case errors.Is(err, registry.ErrNotFound):
		*ctx.Value(missingKey{}).(*bool) = true
	case errors.Is(err, context.DeadlineExceeded):
		err = schemaOutage{errSlowRegistry, id}
	}
	return found, err
}

// awaitSchema commits, so that there is time to wait for the registry. The next look-up finds the answer in the cache.
func (c *copier) awaitSchema(ctx context.Context, at state.Position, outage schemaOutage) error {
	if err := c.checkpoint(ctx, lane.Open); err != nil {
		return err
	}
	report := func(cause error) {
		if cause != nil {
			c.status.wait(wait{onRegistry, c.number}, c.place(at)+": "+cause.Error())
		}
	}
	report(outage)
	defer c.status.wait(wait{onRegistry, c.number}, "")
	_, _ = c.job.From.Registry.Lookup(retry.Patiently(c.stop, report), outage.id) // the next look-up meets any error again
	return context.Cause(c.stop)
}
