//go:build e2e

package e2e

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka/connect"
)

const livePartitions = 6

// liveJob is a migration with a filter and dead letters, whose source is written to throughout a test.
// Its target has the job's name.
type liveJob struct {
	*env
	source, target, deadLetters, state string
	plan                               string
	placement                          placement
	keySchemaID                        int
	traffic                            *traffic
	// from is the source's cluster, which is most often the job's own.
	from *env
	// These reach the servers past any proxy that the test puts in.
	direct, sourceDirect   []string
	schemas, sourceSchemas *sr.Client

	// mayAbort is set by a test that leaves the job no way to commit some transaction.
	mayAbort bool
	// largestHeader is the size above which a record's first header makes it too large for the target.
	largestHeader int
	// workers are all that were started, for the log of a failed test.
	workers []*process
}

func (e *env) newLiveJob(p placement) *liveJob {
	if twoClusters && e.origin == nil {
		e.origin = sourceEnv(e.t)
	}
	j := e.describeLiveJob(p)
	j.from.CreateTopic(j.source, livePartitions)
	j.traffic = j.startTraffic()
	return j
}

// describeLiveJob writes the plan, and leaves the source and its traffic to the caller.
func (e *env) describeLiveJob(p placement) *liveJob {
	j := &liveJob{env: e, source: e.name("orders"), target: e.name("orders-v2"), placement: p, direct: e.brokers, largestHeader: math.MaxInt}
	j.deadLetters = j.target + ".dlq"
	j.state = "migrate." + j.target + ".state"
	j.from = cmp.Or(e.origin, e)
	j.sourceDirect = j.from.brokers
	var err error
	j.schemas, err = sr.NewClient(sr.URLs(e.registry))
	must(e.t, err)
	j.sourceSchemas, err = sr.NewClient(sr.URLs(j.from.registry))
	must(e.t, err)

	e.write("old.avsc", copyOld)
	e.write("new.avsc", copyNew)
	if p == newKeys {
		e.write("old-key.avsc", oldKeyText)
		e.write("new-key.avsc", newKeyText)
		j.keySchemaID = j.register(j.source+"-key", oldKeyText)
	}
	j.plan = j.writePlan("plan.yaml", "")
	e.restrict(j.source, j.target)
	e.t.Cleanup(j.logWorkersIfFailed)
	return j
}

func (j *liveJob) writePlan(name, moreSteps string) string {
	text := fmt.Sprintf(copyPlan, j.source, j.target) + moreSteps + "where: 'quantity != 0'\non_error: dead_letter\n"
	if j.origin != nil {
		text = strings.Replace(text, "target: {", "target: {cluster: other, ", 1)
	}
	if j.placement == newKeys {
		text += keySection
	}
	return j.write(name, text)
}

// mendedPlan migrates the records that the job's plan fails on, with customer 0.
func (j *liveJob) mendedPlan() string {
	return j.writePlan("mended.yaml", `    - {set: customer, expr: 'customer == "n/a" ? "0" : customer'}`+"\n")
}

// register adds a schema of the source.
func (j *liveJob) register(subject, schema string) int {
	registered, err := j.sourceSchemas.CreateSchema(j.t.Context(), subject, sr.Schema{Schema: schema})
	must(j.t, err)
	return registered.ID
}

func (j *liveJob) latestSchemaID(subject string) int {
	schema, err := j.schemas.SchemaByVersion(j.t.Context(), subject, -1)
	must(j.t, err)
	return schema.ID
}

// worker starts one. Later flags win.
func (j *liveJob) worker(name string, flags ...string) *process {
	p := j.start(append([]string{"run", j.plan, "--worker", name, "--commit-interval", "200ms", "--session-timeout", "6s"}, flags...)...)
	j.workers = append(j.workers, p)
	return p
}

func (j *liveJob) logWorkersIfFailed() {
	const last = 6
	if j.t.Failed() {
		for _, w := range j.workers[max(len(j.workers)-last, 0):] {
			j.t.Log(w)
		}
	}
}

// reaches waits until the job has come to the offsets that a list gives.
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
		positions := j.positions(ctx)
		for partition, end := range goal[j.source] {
			if at, ok := positions[partition]; !ok || at < end.Offset {
				return false
			}
		}
		return true
	})
}

// positions returns the offsets of the job's group or, as it has none across clusters, those in its state.
func (j *liveJob) positions(ctx context.Context) map[int32]int64 {
	positions := map[int32]int64{}
	if j.origin == nil {
		committed, _ := j.Admin.FetchOffsets(ctx, "migrate."+j.target) // the caller asks again
		for partition, offset := range committed[j.source] {
			positions[partition] = offset.At
		}
		return positions
	}
	cluster, err := connect.Open(ctx, connect.Config{Brokers: j.direct, Registry: j.registry})
	if err != nil {
		return nil
	}
	defer cluster.Close()
	snapshot, err := state.Load(ctx, cluster, j.target, state.Options{})
	if err != nil {
		return nil
	}
	for number, partition := range snapshot.Partitions {
		positions[number] = partition.Position
	}
	return positions
}

// clusterOf returns the cluster of one of the job's topics.
func (j *liveJob) clusterOf(topic string) *env {
	if topic == j.source {
		return j.from
	}
	return j.env
}

// flows waits until the traffic has ended some more transactions, and the job has copied them.
func (j *liveJob) flows(worker *process) {
	j.t.Helper()
	const some = 10
	goal := j.traffic.transactions.Load() + some
	worker.awaits("the source has new records", func() bool { return j.traffic.transactions.Load() >= goal })
	j.reaches(worker, j.from.Admin.ListCommittedOffsets)
}

// stopTraffic returns when the source has its last offset.
func (j *liveJob) stopTraffic() {
	j.t.Helper()
	j.traffic.stop()
	// The markers of a transaction arrive after it has ended.
	j.settle(j.source)
}

// finish lets the workers copy the last of the traffic, stops them, and compares the topics.
func (j *liveJob) finish(workers ...*process) repeats {
	j.t.Helper()
	j.flows(workers[0])
	j.stopTraffic()
	j.reaches(workers[0], j.from.Admin.ListEndOffsets)
	for _, w := range workers {
		w.stop()
	}
	return j.requireExactCopy()
}

// undecided counts the offsets of a topic that an open transaction hides from read_committed consumers.
// It is not ok while the brokers cannot tell.
func (j *liveJob) undecided(topic string) (offsets int64, ok bool) {
	ctx, cancel := context.WithTimeout(j.t.Context(), 5*time.Second)
	defer cancel()
	// In this order, a transaction that is seen was open at the second question.
	ends, endsErr := j.clusterOf(topic).Admin.ListEndOffsets(ctx, topic)
	stable, stableErr := j.clusterOf(topic).Admin.ListCommittedOffsets(ctx, topic)
	if cmp.Or(stableErr, endsErr, stable.Error(), ends.Error()) != nil {
		return 0, false
	}
	for partition, end := range ends[topic] {
		offsets += max(end.Offset-stable[topic][partition].Offset, 0)
	}
	return offsets, true
}

func (j *liveJob) hasOpenTransaction(topic string) bool {
	offsets, _ := j.undecided(topic)
	return offsets > 0
}

// settle waits until a topic has no open transaction, which could hide records from a comparison.
func (j *liveJob) settle(topic string) {
	j.t.Helper()
	eventually(j.t, topic+" has no open transaction", func() bool {
		offsets, ok := j.undecided(topic)
		return ok && offsets == 0
	})
}

func (j *liveJob) committed(topic string) []*kgo.Record {
	j.t.Helper()
	j.settle(topic)
	return j.clusterOf(topic).ReadCommitted(topic)
}

// freezeInTransaction halts the job's only writer while it has records in the target that are not committed.
func (j *liveJob) freezeInTransaction(writer *process) {
	j.t.Helper()
	const commitUnderWay = 300 * time.Millisecond
	writer.awaits("it is frozen in a transaction", func() bool {
		if !j.hasOpenTransaction(j.target) {
			return false
		}
		writer.signal(syscall.SIGSTOP)
		time.Sleep(commitUnderWay)
		if j.hasOpenTransaction(j.target) {
			return true
		}
		writer.signal(syscall.SIGCONT)
		return false
	})
}

func (j *liveJob) killInTransaction(writer *process) {
	j.t.Helper()
	j.freezeInTransaction(writer)
	writer.kill()
}
