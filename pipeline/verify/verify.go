// Package verify accounts for every committed source record below a job's position.
//
// Copies carry their source offsets, so each source partition is merged with its
// copies like two sorted files, and a pair is compared by hashes. What has no
// partner needs a reason: a filter, a dead letter, retention or compaction. On a
// compacted target the reason is a later record of the same key, so such keys
// are remembered until it comes. See doubts.go.
//
// What does not fit in memory is sorted in a temporary file. See index.go and standing.go.
//
// A comparison can be extended to what the job has copied since. See coverage.go.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"

	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/schemas"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/finding"
)

const (
	// maxSections bounds the partitions that are read at once, and so the memory for fetches.
	maxSections = 8
	// defaultLimit keeps the index within about 56 MiB, and the keys in doubt within as much again.
	defaultLimit = 1_000_000
)

// Options shape a verification.
type Options struct {
	// Progress, if set, is called with the offsets of both topics that have been
	// read and that are to be read, never concurrently. The total may grow.
	Progress func(done, total int64)
	// AnyPlan takes a plan that the job has never run, or whose target schema the registry
	// no longer has. All but the values is then compared, as for an earlier plan.
	AnyPlan bool

	// For tests, in place of defaultLimit and the system's folder.
	limit   int
	tempDir string
}

// verifier is one round of a comparison, and holds what all its sections share.
type verifier struct {
	*job.View
	// later is the state once all that the target holds below its Ends had
	// settled. It tells the work of a running job from forgeries.
	later *state.Snapshot
	compiled
	letters []roaring64.Bitmap
	// replayed holds the source offsets of replayed dead letters, by partition and in order.
	replayed  map[int32][]int64
	retention []retention // by target partition
	// covered is what earlier rounds have compared. Each section fills in its own partitions of reached, for the next.
	covered, reached *coverage
	progress         *progress
	// onlyRound says that no round follows.
	onlyRound bool
	// limit is how many copies, and how many keys, are kept in memory. The rest go to a file in tempDir.
	limit   int
	tempDir string
}

// compiled is the plan, ready to run.
type compiled struct {
	rules    route.Rules
	planHash string
	// mended lists the fields that the first release may have written otherwise, if it made any of the copies.
	mended []string
	// stricter lists those in which it may have written a value where today is a record error.
	stricter []string
	// schemaMissing says that no value can be made, as the id of the target's schema is not known.
	schemaMissing bool
}

// Comparison compares a job's target with its source, in rounds. It writes nothing to Kafka.
type Comparison struct {
	job      *job.Job
	options  Options
	progress progress
	// onlyRound says that Extend is called once.
	onlyRound bool
	// last is the latest round, and total the findings of all rounds so far.
	last  *verifier
	total *tally
}

// New returns a Comparison that has read nothing yet.
func New(j *job.Job, o Options) *Comparison {
	return &Comparison{job: j, options: o, progress: progress{report: o.Progress}}
}

// Run compares a job's target with its source, once.
func Run(ctx context.Context, j *job.Job, o Options) (*Report, error) {
	c := New(j, o)
	c.onlyRound = true
	return c.Extend(ctx)
}

// Extend reads what the topics have gained since the last call, up to the job's positions of now, and reports on all of it.
// If something has happened that bears on what it read before, it reads that again.
func (c *Comparison) Extend(ctx context.Context) (*Report, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // ends the cursors that an error leaves behind
	v, err := c.prepare(ctx)
	if err != nil {
		return nil, err
	}
	total := newTally()
	if extends, err := v.extends(c.last); err != nil {
		return nil, err
	} else if extends {
		v.covered = c.last.reached
		total.add(c.total)
	}
	found, err := v.compare(ctx)
	if err != nil {
		return nil, err
	}
	total.add(found)
	c.last = v
	c.total = total
	return v.report(ctx, total)
}

func (v *verifier) report(ctx context.Context, found *tally) (*Report, error) {
	// Limits and open transactions are of the moment, so they stay out of what the next round adds to.
	t := newTally()
	t.add(found)
	v.noteLimits(t)
	open, err := v.openTransactions(ctx)
	if err != nil {
		return nil, err
	}
	warnings := []string{}
	for _, o := range open {
		if o.Stuck {
			t.fault(Hanging, nowhere, state.Position{Partition: o.Partition, Offset: o.Offset}, o.Message+"; "+o.Remedy)
		} else if o.HidesCopies {
			warnings = append(warnings, o.Message+"; "+o.Remedy)
		}
	}
	for _, warning := range job.WarnOfRepeats(nil, v.Target.Name, t.repeats) {
		warnings = append(warnings, warning.Message+"; "+warning.Remedy)
	}
	late, err := v.Late(ctx)
	if err != nil {
		return nil, err
	}
	if late != nil {
		warnings = append(warnings, fmt.Sprintf("%s has records from after the finish, which are not copied; the first is at partition %d offset %d",
			v.Source.Name, late.Partition, late.Offset))
	}

	report := t.report()
	report.Job, report.Source, report.Target = v.Plan.Name, v.Source.Name, v.Target.Name
	report.OpenTransactions = open
	report.Warnings = warnings
	for p, end := range v.Source.Stable {
		report.Behind += max(end-max(v.Partitions[int32(p)].Position, v.Source.Starts[p]), 0)
	}
	if err := v.illustrate(ctx, report); err != nil {
		return nil, err
	}
	return report, nil
}

func (c *Comparison) prepare(ctx context.Context) (*verifier, error) {
	view, err := c.job.Open(ctx)
	if err != nil {
		return nil, err
	}
	v := &verifier{View: view, replayed: map[int32][]int64{}, progress: &c.progress, covered: newCoverage(view), reached: newCoverage(view)}
	v.onlyRound = c.onlyRound
	v.limit = cmp.Or(c.options.limit, defaultLimit)
	v.tempDir = cmp.Or(c.options.tempDir, os.TempDir())
	sameJob := c.last != nil && v.sameJob(c.last)
	if sameJob {
		v.compiled = c.last.compiled
	} else if err := v.compile(ctx, c.options.AnyPlan); err != nil {
		return nil, err
	}
	if sameJob && v.Totals().DeadLettered == c.last.Totals().DeadLettered {
		v.letters = c.last.letters
	} else if v.letters, err = view.DeadLetters(ctx); err != nil {
		return nil, err
	}
	if err := view.Target.Settle(ctx); err != nil {
		return nil, err
	}
	if v.later, err = c.job.LoadState(ctx, state.Options{Resolutions: true}); err != nil {
		return nil, err
	}
	if v.Finish == nil {
		v.Finish = v.later.Finish // producers may have moved in between
	}
	for at, resolution := range view.Resolutions {
		if resolution.Outcome == state.Replayed {
			v.replayed[at.Partition] = append(v.replayed[at.Partition], at.Offset)
		}
	}
	for _, offsets := range v.replayed {
		slices.Sort(offsets)
	}
	for p := range view.Target.Partitions {
		v.retention = append(v.retention, newRetention(ctx, view.Target.Topic, p))
	}
	return v, nil
}

func (v *verifier) compile(ctx context.Context, anyPlan bool) (err error) {
	v.planHash = v.Plan.Hash()
	if !v.hasRunPlan() && !anyPlan {
		return finding.Refuse("plan-changed", fmt.Sprintf("job %s has never run this plan: it runs %s, and this is %s", v.Plan.Name, v.Job.PlanHash, v.planHash),
			"verify with the plan that the job runs")
	}
	if v.firstReleaseRan() {
		v.mended = v.Plan.RewrittenFields()
		v.stricter = v.Plan.MendedFields()
	}
	v.rules, err = v.Rules(ctx)
	if refusal, ok := errors.AsType[*finding.Refusal](err); ok && anyPlan && refusal.Problems[0].Rule == schemas.RuleMissing {
		v.schemaMissing = true
		v.rules, err = route.Compile(v.Plan, v.Job, v.Source.Topic, v.Target.Topic, v.Of.From.Binding(make([]uint32, len(v.Plan.Outputs()))))
	}
	return err
}

// othersMayWrite goes by the later state, as the reverse job may have started in between.
func (v *verifier) othersMayWrite() bool { return v.Of.OthersMayWrite(v.later) }

// targetFrom is where a target partition begins to matter. A reverse job's target is
// the old topic, whose records from before that job are those of its producers.
func (v *verifier) targetFrom(partition int32) int64 {
	if v.Job.Reverses != "" {
		return min(v.Target.Starts[partition], v.TargetStart(partition))
	}
	return v.TargetStart(partition)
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

func (v *verifier) compare(ctx context.Context) (*tally, error) {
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
			tallies[i], err = l.verify(ctx, v.limit/atOnce)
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
		t.unchecked[BeforeJob] += max(v.targetFrom(int32(p))-start, 0)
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
