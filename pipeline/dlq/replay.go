package dlq

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/inspect"
	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/pipeline/preflight"
	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan"
)

// Options shape a replay.
type Options struct {
	// Progress, if set, is told how many of the open dead letters have been tried.
	Progress func(done, total int64)
}

type replay struct {
	*writer
	router *route.Router
	// keys is nil unless the target is compacted.
	keys   *keys
	report *Report
}

// Replay puts a job's open dead letters through a plan, which need not be the one
// that its workers run. A letter that still fails stays open, and that is no error.
func Replay(ctx context.Context, c *connect.Cluster, plan *plan.Plan, o Options) (*Report, error) {
	if !plan.Ready() {
		return nil, finding.Refuse("plan-not-ready", "plan "+plan.Path+" is not ready", "see its findings with: migrate plan "+plan.Path)
	}
	job, err := inspect.Load(ctx, c, plan, state.Options{})
	if err != nil {
		return nil, err
	}
	if job.OpenDeadLetters() == 0 {
		return newReport(plan), nil
	}
	rules, err := prepare(ctx, job)
	if err != nil {
		return nil, err
	}
	r := &replay{router: route.New(rules), report: newReport(plan)}
	if r.writer, err = newWriter(ctx, job, &rules.Limit); err != nil {
		return nil, err
	}
	defer r.close()
	if rules.Compacted {
		if r.keys, err = traceKeys(ctx, r.job, r.router); err != nil {
			return nil, err
		}
	}
	if err := r.run(ctx, o); err != nil {
		return nil, err
	}
	return r.report.close(r.job.OpenDeadLetters()), nil
}

// prepare makes every check before it registers the plan's schemas.
func prepare(ctx context.Context, job *inspect.Job) (rules route.Rules, err error) {
	target, err := inspect.OpenKnown(ctx, job.Cluster, job.Job.Target)
	if err == nil {
		err = preflight.CheckReplay(job.Plan, job.Job, target.Info)
	}
	if err == nil && target.Configs.Compacted() {
		err = requireStopped(ctx, job)
	}
	if err != nil {
		return rules, err
	}
	ids, err := job.Cluster.Registry.RegisterAll(ctx, job.Plan.Outputs())
	if err != nil {
		return rules, err
	}
	rules, err = route.Compile(job.Plan, job.Job, target.Configs, job.Cluster.Registry.Lookup, ids)
	rules.Replay = true
	return rules, err
}

func requireStopped(ctx context.Context, job *inspect.Job) error {
	workers, err := inspect.Workers(ctx, job.Cluster, job.Plan.Name)
	if len(workers) == 0 {
		return err
	}
	names := make([]string, len(workers))
	for i, w := range workers {
		names[i] = w.Name
	}
	return finding.Refuse("workers-running",
		fmt.Sprintf("topic %s is compacted, so a replay needs the job's workers stopped: %s", job.Job.Target.Topic, strings.Join(names, ", ")),
		"stop them first; one that was killed counts until its session times out")
}

// attempt is an open letter after the plan: an entry to commit, or the reason why there is none.
type attempt struct {
	entry
	failure *transcode.RecordError
}

func (r *replay) run(ctx context.Context, o Options) error {
	var batch []attempt
	var done, bytes int64
	total := r.job.OpenDeadLetters()
	for letter, err := range r.job.Letters(ctx) {
		if err != nil {
			return err
		}
		if letter.Outcome != "" {
			continue
		}
		a, err := r.try(ctx, letter)
		if err != nil {
			return fmt.Errorf("%s partition %d offset %d: %w", letter.Topic, letter.Partition, letter.Offset, err)
		}
		if batch, done = append(batch, a), done+1; a.copy != nil {
			bytes += int64(route.Size(a.copy.Key, a.copy.Value, a.copy.Headers))
		}
		if len(batch) == batchLetters || bytes >= batchBytes {
			if err := r.settle(ctx, batch); err != nil {
				return err
			}
			batch, bytes = nil, 0
		}
		if o.Progress != nil {
			o.Progress(done, total)
		}
	}
	return r.settle(ctx, batch)
}

// try returns an error only for an outage, which says nothing about the letter.
func (r *replay) try(ctx context.Context, letter *inspect.Letter) (attempt, error) {
	a, made := attempt{entry: entry{source: letter.Source()}}, new(kgo.Record)
	verdict, err := r.router.Route(ctx, letter.Original, made)
	_, unplanned := errors.AsType[*transcode.UnplannedSchemaError](err)
	switch {
	case unplanned:
		a.failure = &transcode.RecordError{Reason: err.Error()}
	case errors.As(err, &a.failure):
	case err != nil:
		return a, err
	case verdict.Filtered:
		a.outcome = state.Filtered
	default:
		a.outcome, a.copy = state.Replayed, made
	}
	return a, nil
}

func canRedo(err error) bool {
	_, rejected := errors.AsType[rejectedError](err)
	return rejected || errors.Is(err, errKeyWritten)
}

// settle commits what it can of a batch, and reports the rest as open.
func (r *replay) settle(ctx context.Context, batch []attempt) error {
	entries, err := r.write(ctx, batch)
	switch {
	case err == nil:
		r.count(batch)
		return nil
	case !canRedo(err):
		return err
	case errors.Is(err, errKeyWritten):
	case entries > 1: // the broker rejects a whole batch for one record
		for half := range slices.Chunk(batch, (len(batch)+1)/2) {
			if err := r.settle(ctx, half); err != nil {
				return err
			}
		}
		return nil
	default:
		batch[slices.IndexFunc(batch, func(a attempt) bool { return a.failure == nil })].failure = &transcode.RecordError{
			Reason: fmt.Sprintf("topic %s rejected the record: %v", r.target.Topic, err), Remedy: "change the topic's settings",
		}
	}
	return r.settle(ctx, batch)
}

// write commits the attempts that have not failed, and says how many they are.
func (r *replay) write(ctx context.Context, batch []attempt) (int, error) {
	var confirm func(context.Context, []entry) error
	if r.keys != nil {
		if err := r.keys.followTarget(ctx); err != nil {
			return 0, err
		}
		for i := range batch {
			r.keys.judge(&batch[i])
		}
		confirm = r.keys.confirm
	}
	var entries []entry
	for _, a := range batch {
		if a.failure == nil {
			entries = append(entries, a.entry)
		}
	}
	return len(entries), r.commit(ctx, entries, confirm)
}

func (r *replay) count(batch []attempt) {
	for _, a := range batch {
		if a.failure == nil {
			r.report.add(a.outcome)
			continue
		}
		r.report.Open++
		if g := r.report.group(cause{a.failure.Field, a.failure.Reason}, a.source, ""); g.Open == 1 {
			g.Value, g.Remedy = r.job.Cluster.Value(a.failure.Value), a.failure.Remedy
		}
	}
}
