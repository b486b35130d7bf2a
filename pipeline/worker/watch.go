package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/migrate/migrate/pipeline/internal/topic"
)

const (
	lookTimeout    = 5 * time.Second
	reportInterval = 250 * time.Millisecond
)

// look is the source and the target as they were no earlier than a time.
type look struct {
	at             time.Time
	ends           []int64
	source, target *topic.Info // nil if missing
}

// watch looks at the topics and reports progress, until the returned function
// is called. It runs beside the sessions, which are silent while they are stuck.
func (w *worker) watch(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	every := func(interval time.Duration, do func()) {
		running.Go(func() {
			for ctx.Err() == nil {
				do()
				select {
				case <-ctx.Done():
				case <-time.After(interval):
				}
			}
		})
	}
	every(w.options.lookInterval(), func() {
		switch look, err := w.lookAtTopics(ctx); {
		case err == nil:
			w.status.look.Store(look)
			w.status.wait(onCluster, "")
		case ctx.Err() == nil:
			w.status.wait(onCluster, "for the brokers: "+err.Error())
		}
	})
	every(reportInterval, w.status.report)
	return func() {
		cancel()
		running.Wait()
	}
}

func (w *worker) lookAtTopics(ctx context.Context) (_ *look, err error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	l := &look{at: time.Now()}
	if l.source, err = topic.Identify(ctx, w.cluster, w.job.Source.Topic); err != nil {
		return nil, err
	}
	if l.target, err = topic.Identify(ctx, w.cluster, w.job.Target.Topic); err != nil || l.source == nil {
		return l, err
	}
	if l.ends, err = topic.Ends(ctx, w.cluster, w.job.Source.Topic); errors.Is(err, kerr.UnknownTopicOrPartition) {
		l.source, err = nil, nil
	}
	return l, err
}
