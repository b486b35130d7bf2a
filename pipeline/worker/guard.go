package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/transform/finding"
)

// guard watches the target for records that the job did not write. Each target partition is watched by the
// owner of one lane, whose checkpoints store the result. It reads only what this worker has not written itself.
type guard struct {
	*assignment
	authorship *job.Authorship
	// expected says that the target is meant to have other writers. Then only the first of their records is of interest.
	expected bool

	mu      sync.Mutex
	watched map[int32]*watched // by target partition
}

type watched struct {
	state.Watch
	lane int32
	// news says that it has found a record that no checkpoint has.
	news bool
	// own holds the ranges past CheckedTo that this worker has written, in about their order.
	own []span
}

type span struct{ from, to int64 }

func newGuard(a *assignment) *guard {
	snapshot := a.status.snapshot.Load()
	g := &guard{assignment: a, authorship: job.NewAuthorship(a.follower, snapshot), expected: a.job.OthersMayWrite(snapshot), watched: map[int32]*watched{}}
	for p := range a.target.Partitions {
		number := snapshot.Job.LaneOf(p % a.source.Partitions)
		if !slices.ContainsFunc(a.copiers, func(c *copier) bool { return c.number == number }) {
			continue
		}
		watch, known := snapshot.Watches[p]
		if !known {
			watch = state.Watch{Generation: snapshot.Job.Generation, Partition: p, CheckedTo: snapshot.OwnUpTo(p)}
		}
		g.watched[p] = &watched{Watch: watch, lane: number}
	}
	return g
}

// wrote notes a range that needs no reading.
func (g *guard) wrote(p kafka.Partition, from, to int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	w := g.watched[p.Number]
	if p.Topic != g.target || w == nil || g.isDone(w) {
		return
	}
	if n := len(w.own); n > 0 && w.own[n-1].to == from {
		w.own[n-1].to = to
	} else {
		w.own = append(w.own, span{from, to})
	}
}

// stops reports whether another's record ends the job.
func (g *guard) stops() bool {
	return !g.expected && g.target.Configs.Compacted() && !g.options.AcceptForeignRecords
}

func (g *guard) isDone(w *watched) bool { return g.expected && w.Foreign > 0 }

func (g *guard) hasNews(lane int32) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, w := range g.watched {
		if w.lane == lane && w.news {
			return true
		}
	}
	return false
}

// entries returns those that a lane's next checkpoint should store. Should that fail, the one after it stores them.
func (g *guard) entries(lane int32, stored *state.Snapshot) (entries []state.Entry) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for p, w := range g.watched {
		if w.lane == lane && w.CheckedTo > stored.Watches[p].CheckedTo {
			entries = append(entries, w.Watch)
		}
		if w.lane == lane {
			w.news = false
		}
	}
	return entries
}

// look checks what the watched partitions have gained.
func (g *guard) look() error {
	ctx := g.status.patiently(g.stop, wait{onGuard, noLane})
	var partitions []kafka.Partition
	for p := range g.watched {
		partitions = append(partitions, kafka.Partition{Topic: g.target, Number: p})
	}
	listing, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	ends, _ := kafka.TryList(listing, kafka.End, partitions) // the lanes report an outage
	for p, end := range ends {
		if err := g.check(ctx, p, end); err != nil {
			return err
		}
	}
	return nil
}

// check looks at a partition up to an offset.
func (g *guard) check(ctx context.Context, p kafka.Partition, end int64) error {
	// A range of this many own records is worth a new fetch, as opposed to reading through it.
	const worthSkipping = 5000
	for from := g.pass(p.Number, 0, end); from < end; {
		next := end
		for b, err := range p.Topic.Batches(ctx, kafka.Uncommitted, p.Number, from, end) {
			if err == nil {
				err = g.inspect(ctx, b)
			}
			if err != nil {
				return err
			}
			if passed := g.pass(p.Number, b.Next, end); passed >= end || passed-b.Next > worthSkipping {
				next = passed
				break
			}
		}
		from = g.pass(p.Number, next, end)
	}
	return nil
}

// pass notes that a partition is checked up to an offset, and returns the next one to read.
func (g *guard) pass(partition int32, offset, end int64) int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	w := g.watched[partition]
	w.CheckedTo = max(w.CheckedTo, offset)
	if g.isDone(w) {
		return end
	}
	slices.SortFunc(w.own, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	for len(w.own) > 0 && w.own[0].from <= w.CheckedTo {
		w.CheckedTo = max(w.CheckedTo, w.own[0].to)
		w.own = w.own[1:]
	}
	return w.CheckedTo
}

var errJudged = errors.New("one record tells of its batch")

// inspect counts a batch that is not the job's. An aborted one counts too, as some consumers see it.
func (g *guard) inspect(ctx context.Context, b *kafka.Batch) error {
	if !b.HasRecords() || g.status.snapshot.Load().IsProducer(b.Producer.ID) {
		return nil
	}
	var ours bool
	err := b.Each(nil, func(r *kgo.Record) (err error) {
		ours, err = g.authorship.Wrote(ctx, r)
		return cmp.Or(err, errJudged)
	})
	if !errors.Is(err, errJudged) || ours {
		return ignore(err, errJudged)
	}
	if g.stops() {
		// Producers may have moved over after a finish that this worker has yet to hear of.
		snapshot, err := g.follower.Sync(ctx)
		if err == nil {
			err = g.admit(snapshot)
		}
		if err != nil {
			return err
		}
		// It is not stored as checked, so the next run finds it again.
		return finding.Refuse("foreign-records",
			fmt.Sprintf("a producer has written to %s partition %d at offset %d; the topic is compacted, so the job's copies could overwrite its newer values", b.Topic, b.Partition, b.First),
			"stop that producer, and copy into a new target under a new plan name; or pass --accept-foreign-records, and have it write its keys again after the finish")
	}
	g.note(b)
	return nil
}

func ignore(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

func (g *guard) note(b *kafka.Batch) {
	g.mu.Lock()
	defer g.mu.Unlock()
	w := g.watched[b.Partition]
	if w.Foreign == 0 {
		w.First = b.First
	}
	if !g.expected && time.Since(w.SeenAt) > remindEvery {
		g.log.Warn("a producer has written to the target; see migrate status", "topic", b.Topic, "partition", b.Partition, "offset", b.First)
	}
	w.news = true
	w.Foreign += int64(b.Count)
	w.SeenAt = time.Now().UTC()
	w.CheckedTo = max(w.CheckedTo, b.Next)
}
