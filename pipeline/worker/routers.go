package worker

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/engine/transcode"
)

// minShareBytes is the least work for which waking another core pays.
const minShareBytes = 64 << 10

// routed is a fetched record after routing. The record is reused as its own
// copy; if it failed or was filtered it is still the source record.
type routed struct {
	source   state.Position
	marker   bool
	filtered bool
	err      error
}

// routers route a batch of records on all cores. Each takes a run of the batch
// and leaves its results in place, so the order stays.
type routers struct {
	each     []*route.Router
	rejected map[state.Position]error
	results  []routed
}

func newRouters(rules route.Rules, rejected map[state.Position]error) *routers {
	r := &routers{each: make([]*route.Router, runtime.GOMAXPROCS(0)), rejected: rejected}
	for i := range r.each {
		r.each[i] = route.New(rules)
	}
	return r
}

// route returns a result for each record, valid until the next call. Results
// after one with an error that is not the record's own mean nothing.
func (r *routers) route(ctx context.Context, records []*kgo.Record) []routed {
	r.results = slices.Grow(r.results[:0], len(records))[:len(records)]
	if len(records) == 0 {
		return r.results
	}
	bytes := len(records) * len(records[len(records)/2].Value)
	shares := min(max(bytes/minShareBytes, 1), len(r.each))
	var others sync.WaitGroup
	for i := shares - 1; i > 0; i-- {
		from, to := i*len(records)/shares, (i+1)*len(records)/shares
		others.Go(func() { r.routeRun(ctx, r.each[i], records[from:to], r.results[from:to]) })
	}
	r.routeRun(ctx, r.each[0], records[:len(records)/shares], r.results)
	others.Wait()
	return r.results
}

func (r *routers) routeRun(ctx context.Context, router *route.Router, records []*kgo.Record, results []routed) {
	for i, record := range records {
		result := &results[i]
		*result = routed{source: state.Position{Partition: record.Partition, Offset: record.Offset}, marker: record.Attrs.IsControl()}
		if result.marker {
			continue
		}
		if len(r.rejected) > 0 {
			if result.err = r.rejected[result.source]; result.err != nil {
				continue
			}
		}
		verdict, err := router.Route(ctx, record, record)
		result.filtered, result.err = verdict.Filtered, err
		if err != nil && asRecordError(err) == nil {
			return
		}
	}
}

func asRecordError(err error) *transcode.RecordError {
	recordErr, _ := errors.AsType[*transcode.RecordError](err)
	return recordErr
}
