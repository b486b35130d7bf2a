package cutover

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/migrate/migrate/pipeline/kafka/retry"
)

// watch brings the jobs to the moment on which their checks are made. They share their options.
//
// For the finish, the bulk of the topics is compared first and the tail last. So the checks are fresh however long that takes.
func watch(ctx context.Context, all []*cutover) error {
	var names []string
	for _, k := range all {
		names = append(names, k.Plan.Name)
	}
	for _, k := range all { // one at a time, as each can take all cores
		k.companions = names
		if err := k.compare(ctx); err != nil {
			return err
		}
	}
	observe := lookTwice
	if all[0].options.Wait {
		observe = wait
	}
	if err := observe(ctx, all); err != nil {
		return err
	}
	return together(ctx, all, (*cutover).compare)
}

// lookTwice is needed as only growth shows that producers write: a record's timestamp is whatever they say.
func lookTwice(ctx context.Context, all []*cutover) error {
	if all[0].options.Finish { // the comparison has left the View behind
		if err := together(ctx, all, (*cutover).look); err != nil {
			return err
		}
	}
	if err := retry.Sleep(ctx, all[0].options.Watch); err != nil {
		return err
	}
	return together(ctx, all, (*cutover).look)
}

// look replaces the View with that of now, and keeps the last one's source.
func (k *cutover) look(ctx context.Context) error {
	view, err := k.Of.Open(ctx)
	if err != nil {
		return err
	}
	// In a pair the partner nearly always has a transaction open in the source, and a producer's record can lie behind it.
	source := *view.Source
	if err := source.SettleNow(ctx); err != nil {
		return err
	}
	settled := *view
	settled.Source = &source
	k.before = k.Source
	k.View = view
	k.settled = &settled
	return nil
}

// together takes a step for all jobs side by side.
func together(ctx context.Context, all []*cutover, step func(*cutover, context.Context) error) error {
	const atOnce = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, k := range all {
		group.Go(func() error { return step(k, ctx) })
	}
	return group.Wait()
}
