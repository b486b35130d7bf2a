package worker

import (
	"context"
	"errors"
	"time"

	"github.com/migrate/migrate/pipeline/registry"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
)

// schemaPatience outlasts the slowest answer that a patient registry client waits for.
const schemaPatience = 35 * time.Second

var errSlowRegistry = errors.New("the schema registry is slow to answer")

// schemaOutage says that the registry gave no usable answer about a schema.
type schemaOutage struct {
	error
	id framing.ID
}

func (e schemaOutage) Unwrap() error { return e.error }

// lookup asks the registry during a transaction, and so only briefly.
func (w *worker) lookup(ctx context.Context, id framing.ID) (*schema.Schema, error) {
	defer w.status.waitIfLong(onRegistry, "for the schema registry")()
	schema, err := w.cluster.Registry.Lookup(ctx, id)
	switch {
	case is[*registry.OutageError](err):
	case errors.Is(err, context.DeadlineExceeded):
		err = errSlowRegistry
	default:
		return schema, err
	}
	w.status.wait(onSession, err.Error()) // or the end of this wait would be logged as going on
	return nil, schemaOutage{err, id}
}

// awaitSchema is for the end of a lease, when no transaction is open and there is time to wait
// for a slow answer and to heed Retry-After. The next session finds the schema in the cache.
func (w *worker) awaitSchema(ctx context.Context, cause error) {
	outage, ok := errors.AsType[schemaOutage](cause)
	if !ok {
		return
	}
	w.status.wait(onSession, cause.Error())
	ctx, cancel := context.WithTimeout(ctx, schemaPatience)
	defer cancel()
	_, _ = w.cluster.Registry.Patient(nil).Lookup(ctx, outage.id) // the next session meets any error again
}
