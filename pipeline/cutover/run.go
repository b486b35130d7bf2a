package cutover

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/migrate/migrate/pipeline/job"
)

// Outcome is what came of one job. It has both a report and an error if groups were moved, and the finish then failed.
type Outcome struct {
	Report *Report
	Err    error
}

// Run makes the checks and, with Options.Execute, the changes. An answer of no
// is in the report, and is no error.
func Run(ctx context.Context, j *job.Job, o Options) (*Report, error) {
	outcomes, err := RunAll(ctx, []*job.Job{j}, o)
	if err != nil {
		return nil, err
	}
	return outcomes[0].Report, outcomes[0].Err
}

// RunAll is like Run for several jobs, which share one watch. It changes nothing unless every job's answer is yes.
// The error is for what concerns them all.
func RunAll(ctx context.Context, jobs []*job.Job, o Options) ([]Outcome, error) {
	if err := cmp.Or(o.Check(), o.CheckJobs(jobs)); err != nil {
		return nil, err
	}
	o.Watch = cmp.Or(o.Watch, DefaultWatch)
	o.Groups = slices.Compact(slices.Sorted(slices.Values(o.Groups)))
	all := make([]*cutover, len(jobs))
	for i, j := range jobs {
		all[i] = &cutover{View: &job.View{Of: j}, options: o}
	}
	each(ctx, all, (*cutover).open)
	if opened := sound(all); len(opened) > 0 {
		if len(opened) < len(all) {
			for _, k := range opened {
				k.options = o.OnlyChecking()
			}
		}
		if err := checkAndChange(ctx, opened); err != nil {
			return nil, err
		}
	}
	outcomes := make([]Outcome, len(all))
	for i, k := range all {
		outcomes[i] = k.outcome()
	}
	return outcomes, nil
}

// OnlyChecking returns the options for a call whose answer is no whatever its other plans say. Nobody is asked to stop a producer for that.
func (o Options) OnlyChecking() Options {
	o.Execute = false
	o.Wait = false
	return o
}

// CheckJobs reports jobs that cannot be cut over together.
func (o Options) CheckJobs(jobs []*job.Job) error {
	for i, a := range jobs {
		for _, b := range jobs[:i] {
			switch {
			case len(o.Groups) == 0:
			case a.To == b.From || a.From == b.To:
				return fmt.Errorf("%s and %s would move a group onto a topic and off it; name only the plans that lead where it is to go", b.Plan.Path, a.Plan.Path)
			case a.To == b.To:
				return fmt.Errorf("%s and %s both lead to %s, and a group has only one place there; name one of them", b.Plan.Path, a.Plan.Path, a.To.Topic)
			case a.From.Cluster != b.From.Cluster || a.To.Cluster != b.To.Cluster:
				return fmt.Errorf("%s and %s do not lead from one cluster to one cluster, so a group cannot be moved for both at once; name one of them", b.Plan.Path, a.Plan.Path)
			}
		}
	}
	return nil
}

// each takes a step side by side for the jobs that have had no error. A job keeps its error, and the others go on.
func each(ctx context.Context, all []*cutover, step func(*cutover, context.Context) error) {
	_ = together(ctx, sound(all), func(k *cutover, ctx context.Context) error {
		k.err = step(k, ctx)
		return nil
	})
}

func sound(all []*cutover) []*cutover {
	return slices.DeleteFunc(slices.Clone(all), func(k *cutover) bool { return k.err != nil })
}

func checkAndChange(ctx context.Context, all []*cutover) error {
	o := all[0].options
	if err := watch(ctx, all); err != nil {
		return err
	}
	groups, err := describeGroups(ctx, all, o.Groups)
	if err != nil {
		return err
	}
	isReader := map[string]bool{}
	for _, k := range all {
		for _, g := range groups.of(k.Of) {
			isReader[g.From.Name] = isReader[g.From.Name] || reads(k.Of, g)
		}
	}
	if err := findReaders(ctx, all); err != nil {
		return err
	}
	each(ctx, all, func(k *cutover, ctx context.Context) error { return k.check(ctx, groups.of(k.Of), isReader) })
	if !o.Execute || slices.ContainsFunc(all, func(k *cutover) bool { return !k.report.OK }) {
		return nil
	}

	if err := commitMoves(ctx, all, groups); err != nil {
		return err
	}
	each(ctx, all, func(k *cutover, ctx context.Context) error {
		if !k.finishing() {
			return nil
		}
		return k.finish(ctx)
	})
	return nil
}

// check gives the job's answer.
func (k *cutover) check(ctx context.Context, groups []job.Group, isReader map[string]bool) error {
	if err := k.checklist(ctx); err != nil {
		return err
	}
	if err := k.countRepeats(ctx); err != nil {
		return err
	}
	if err := k.planMoves(ctx, groups, isReader); err != nil {
		return err
	}
	if err := k.checkFinish(ctx); err != nil {
		return err
	}
	r := &k.report
	r.OK = !slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Required && !c.Passed }) &&
		!slices.ContainsFunc(r.Moves, func(m Move) bool { return m.Status == Refused })
	return nil
}

func (k *cutover) outcome() Outcome {
	// Groups that were moved before the finish failed must still be reported.
	if k.err != nil && !k.report.Changed {
		return Outcome{Err: k.err}
	}
	k.report.OK = k.report.OK && k.err == nil
	for _, doubt := range k.readers.Doubts() {
		k.warn("the list of the groups that read %s may be incomplete: %s", k.Source.Name, doubt)
	}
	if k.Finish != nil {
		k.report.FinishedAt = &k.Finish.At
	}
	return Outcome{&k.report, k.err}
}
