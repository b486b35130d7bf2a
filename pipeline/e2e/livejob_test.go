//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
)

const livePartitions = 6

// liveJob is a migration with a filter and dead letters, whose source is written to throughout a test.
// Its target has the job's name.
type liveJob struct {
	*env
	source, target, plan string
	traffic              *traffic
	// direct and schemas reach the servers past any proxy that the test puts in.
	direct  []string
	schemas *sr.Client
}

func (e *env) newLiveJob() *liveJob {
	j := &liveJob{env: e, source: e.name("orders"), target: e.name("orders-v2"), direct: e.brokers}
	e.write("old.avsc", copyOld)
	e.write("new.avsc", copyNew)
	j.plan = e.write("plan.yaml", fmt.Sprintf(copyPlan, j.source, j.target)+"where: 'quantity != 0'\non_error: dead_letter\n")
	var err error
	j.schemas, err = sr.NewClient(sr.URLs(e.registry))
	must(e.t, err)
	e.CreateTopic(j.source, livePartitions)
	j.traffic = j.startTraffic()
	return j
}

// worker starts one. Later flags win.
func (j *liveJob) worker(name string, flags ...string) *process {
	return j.start(append([]string{"run", j.plan, "--worker", name, "--commit-interval", "200ms", "--transaction-timeout", "15s"}, flags...)...)
}

// reaches waits until the job's group has committed the offsets that a list gives.
func (j *liveJob) reaches(worker *process, list func(context.Context, ...string) (kadm.ListedOffsets, error)) {
	j.t.Helper()
	var goal kadm.ListedOffsets
	worker.awaits("the job has caught up", func() bool {
		ctx, cancel := context.WithTimeout(j.t.Context(), 5*time.Second)
		defer cancel()
		if goal == nil {
			listed, err := list(ctx, j.source)
			if cmp.Or(err, listed.Error()) != nil || len(listed[j.source]) < livePartitions {
				return false
			}
			goal = listed
		}
		committed, err := j.Admin.FetchOffsets(ctx, "migrate."+j.target)
		for partition, end := range goal[j.source] {
			if at, ok := committed.Lookup(j.source, partition); err != nil || !ok || at.At < end.Offset {
				return false
			}
		}
		return true
	})
}

// flows waits until the traffic has ended some more transactions, and the job has copied them.
func (j *liveJob) flows(worker *process) {
	j.t.Helper()
	const some = 10
	goal := j.traffic.transactions.Load() + some
	worker.awaits("the source has new records", func() bool { return j.traffic.transactions.Load() >= goal })
	j.reaches(worker, j.Admin.ListCommittedOffsets)
}

// finish lets the workers copy the last of the traffic, stops them, and compares the topics.
func (j *liveJob) finish(workers ...*process) {
	j.t.Helper()
	j.flows(workers[0])
	j.traffic.stop()
	// The markers of a transaction arrive after it has ended.
	j.settle(j.source)
	j.reaches(workers[0], j.Admin.ListEndOffsets)
	for _, w := range workers {
		w.signal(syscall.SIGTERM)
		w.wait(0)
	}
	defer func() {
		if j.t.Failed() {
			j.t.Log(workers)
		}
	}()
	j.requireExactCopy()
}

// settle waits until a topic has no open transaction, which could hide records from a comparison.
func (j *liveJob) settle(topic string) {
	j.t.Helper()
	eventually(j.t, topic+" has no open transaction", func() bool {
		stable, stableErr := j.Admin.ListCommittedOffsets(j.t.Context(), topic)
		ends, endsErr := j.Admin.ListEndOffsets(j.t.Context(), topic)
		settled := cmp.Or(stableErr, endsErr, stable.Error(), ends.Error()) == nil
		for partition, end := range ends[topic] {
			settled = settled && stable[topic][partition].Offset == end.Offset
		}
		return settled
	})
}

func (j *liveJob) committed(topic string) []*kgo.Record {
	j.t.Helper()
	j.settle(topic)
	return j.ReadCommitted(topic)
}
