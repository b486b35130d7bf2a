// Package verify accounts for every committed source record below a job's position.
//
// Copies carry their source offsets, so each source partition is merged with its
// copies like two sorted files, and a pair is compared by hashes. What has no
// partner needs a reason: a filter, a dead letter, retention or compaction. On a
// compacted target the reason is a later record of the same key, so such keys
// are remembered until it comes. See doubts.go.
package verify

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"

	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/finding"
)

const (
	// maxSections bounds the partitions that are read at once, and so the memory for fetches.
	maxSections = 8
	// defaultMaxKeys keeps the keys in doubt within about 80 MiB.
	defaultMaxKeys = 1_750_000
)

// Options shape a verification.
type Options struct {
	// Progress, if set, is called with the offsets of both topics that have been
	// read and that are to be read, never concurrently. The total may grow.
	Progress func(done, total int64)

	maxKeys int
}

// verifier holds what all sections share. Only the progress changes.
type verifier struct {
	*job.View
	// later is the state once all that the target holds below its Ends had
	// settled. It tells the work of a running job from forgeries.
	later    *state.Snapshot
	rules    route.Rules
	planHash string
	letters  []roaring64.Bitmap
	// replayed holds the source offsets of replayed dead letters, by partition and in order.
	replayed map[int32][]int64
	progress progress
}

// Run compares a job's target with its source. It writes nothing.
func Run(ctx context.Context, j *job.Job, o Options) (*Report, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // ends the cursors that an error leaves behind
	v, err := prepare(ctx, j)
	if err != nil {
		return nil, err
	}
	v.progress.report = o.Progress
	total, err := v.compare(ctx, cmp.Or(o.maxKeys, defaultMaxKeys))
	if err != nil {
		return nil, err
	}
	v.noteLimits(total)
	report := total.report()
	report.Job, report.Source, report.Target = j.Plan.Name, v.Source.Name, v.Target.Name
	for p, end := range v.Source.Stable {
		report.Behind += max(end-max(v.Partitions[int32(p)].Position, v.Source.Starts[p]), 0)
	}
	for _, warning := range job.WarnOfRepeats(nil, v.Target.Name, report.Repeats) {
		report.Warnings = append(report.Warnings, warning.Message+"; "+warning.Remedy)
	}
	late, err := v.Late(ctx)
	if late != nil {
		report.Warnings = append(report.Warnings, fmt.Sprintf("%s has records from after the finish, which are not copied; the first is at partition %d offset %d",
			v.Source.Name, late.Partition, late.Offset))
	}
	if err == nil {
		err = v.illustrate(ctx, report)
	}
	if err != nil {
		return nil, err
	}
	return report, nil
}

func prepare(ctx context.Context, j *job.Job) (*verifier, error) {
	plan := j.Plan
	job, err := j.Open(ctx)
	if err != nil {
		return nil, err
	}
	v := &verifier{View: job, planHash: plan.Hash(), replayed: map[int32][]int64{}}
	if !v.hasRunPlan() {
		return nil, finding.Refuse("plan-changed", fmt.Sprintf("job %s has never run this plan: it runs %s, and this is %s", plan.Name, job.Job.PlanHash, v.planHash),
			"verify with the plan that the job runs")
	}
	if v.rules, err = job.Rules(ctx); err != nil {
		return nil, err
	}
	if v.letters, err = job.DeadLetters(ctx); err != nil {
		return nil, err
	}
	if err := job.Target.Settle(ctx); err != nil {
		return nil, err
	}
	if v.later, err = j.LoadState(ctx, state.Options{Resolutions: true}); err != nil {
		return nil, err
	}
	if v.Finish == nil {
		v.Finish = v.later.Finish // producers may have moved in between
	}
	for at, resolution := range job.Resolutions {
		if resolution.Outcome == state.Replayed {
			v.replayed[at.Partition] = append(v.replayed[at.Partition], at.Offset)
		}
	}
	for _, offsets := range v.replayed {
		slices.Sort(offsets)
	}
	return v, nil
}

func (v *verifier) hasRunPlan() bool {
	for _, p := range v.Partitions {
		if slices.ContainsFunc(p.Plans, func(s state.PlanStart) bool { return s.Hash == v.planHash }) {
			return true
		}
	}
	for _, r := range v.Resolutions {
		if r.PlanHash == v.planHash {
			return true
		}
	}
	return v.Job.PlanHash == v.planHash
}

func (v *verifier) compare(ctx context.Context, maxKeys int) (*tally, error) {
	sections := v.sections()
	atOnce := min(len(sections), parallelism())
	tallies := make([]*tally, len(sections))
	for _, l := range sections {
		v.progress.expect(l.size())
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, l := range sections {
		group.Go(func() (err error) {
			tallies[i], err = l.verify(ctx, max(maxKeys/atOnce, 1))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	total := newTally()
	for _, t := range tallies {
		total.add(t)
	}
	return total, nil
}

func parallelism() int { return min(runtime.GOMAXPROCS(0), maxSections) }

// noteLimits adds what is known to be out of sight without reading a record.
func (v *verifier) noteLimits(t *tally) {
	for _, p := range v.Partitions {
		for _, loss := range p.Lost {
			if loss.Kind == state.LostRecords {
				t.unchecked[LostRecords] += loss.To - loss.From
			} else if !v.rules.Compacted {
				t.unchecked[LostDeletes] += loss.To - loss.From
			}
		}
	}
	for p, start := range v.Target.Starts {
		t.unchecked[BeforeJob] += max(v.TargetStart(int32(p))-start, 0)
	}
}

type progress struct {
	mu          sync.Mutex
	done, total int64
	report      func(done, total int64)
}

func (p *progress) expect(offsets int64) { p.add(0, offsets) }

func (p *progress) advance(offsets int64) { p.add(offsets, 0) }

func (p *progress) add(done, total int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total = p.done+done, p.total+total
	if p.report != nil {
		p.report(p.done, p.total)
	}
}
