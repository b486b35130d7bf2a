//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/status"
)

var rolloutSeed = flag.Uint64("rollout-seed", 1, "the order of the moves and kills in TestProducersAndGroupsMoveInAnyOrder")

const rolloutPartitions = 3

// version is one of the two topics, with the plan that copies from it.
type version struct {
	topic, plan string
	schema      peerSchema
	// value is that of event n, as a producer writes it and as the Python peer shows it.
	value func(n int64) string
}

// rollout is a pair of jobs with the applications of a team. Event n has the key "e" and n.
type rollout struct {
	*env
	versions [2]version // old, new
	sent     atomic.Int64
	worker   *process
}

type rollingProducer struct {
	side int
	stop func()
}

type rollingGroup struct {
	name string
	side int
	read func(v version, limit int) (keys []string)
	seen map[string]int
	// moves holds what each cut-over announced, to be judged when the topics are complete.
	moves []groupMove
}

type groupMove struct {
	topic     string
	offsets   kadm.OffsetResponses // as Kafka has them afterwards
	seen      map[string]int       // before it
	announced int
	repeated  int // before the next move
}

// Each producer and each group moves to the new topic, is rolled back, and moves again, while the worker is killed.
func TestProducersAndGroupsMoveInAnyOrder(t *testing.T) {
	r := newRollout(sharedEnv(t))
	oldSide, newSide := r.versions[0], r.versions[1]
	random := rand.New(rand.NewPCG(*rolloutSeed, 0))
	groups := []*rollingGroup{r.javaGroup("billing"), r.pythonGroup("search"), r.pythonGroup("audit")}
	producers := []*rollingProducer{{stop: r.startProducer(oldSide)}, {stop: r.startProducer(oldSide)}}
	r.startWorker()
	eventually(t, "the jobs are a pair", func() bool { return r.status().Sides != nil })

	var steps []func()
	for range 3 {
		for _, p := range producers {
			steps = append(steps, func() { r.moveProducer(p) })
		}
		for _, g := range groups {
			steps = append(steps, func() {
				r.consume(g, 1+random.IntN(int(r.sent.Load())))
				r.moveGroup(g)
			})
		}
		steps = append(steps, func() {
			t.Log("the worker is killed")
			r.worker.kill()
			r.startWorker()
		})
	}
	random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	for _, step := range steps {
		step()
	}

	// The finish comes while producers write to the new topic, and the reverse job outlives it.
	r.run(0, "cutover", oldSide.plan, "--finish", "--wait", "--watch", "500ms", "--execute")
	for _, p := range producers {
		p.stop()
	}
	r.worker.stop()
	r.run(0, "run", oldSide.plan, newSide.plan, "--until-caught-up")
	r.run(0, "verify", oldSide.plan, newSide.plan)
	records := map[string][]*kgo.Record{}
	for _, v := range r.versions {
		records[v.topic] = r.ReadUncommitted(v.topic)
		r.wantEachEventOnce(v.topic, r.consumeAll(v))
		if len(records[v.topic]) != int(r.sent.Load()) {
			t.Errorf("read uncommitted, %s has %d records, and %d were sent", v.topic, len(records[v.topic]), r.sent.Load())
		}
	}
	for _, g := range groups {
		r.consume(g, math.MaxInt32)
		r.judge(g, records)
	}
	if sides := r.status().Sides; !sides.CanRetire || len(sides.New.Groups) != len(groups) {
		t.Errorf("in the end, status gives %+v", sides)
	}
}

func newRollout(e *env) *rollout {
	r := &rollout{env: e, versions: [2]version{
		{e.name("orders"), "plan.yaml", peerSchema{Type: "AVRO", Text: copyOld},
			func(n int64) string { return fmt.Sprintf(`{"customer":"%d","quantity":%d}`, n, n%7) }},
		{e.name("orders-v2"), "back.yaml", peerSchema{Type: "AVRO", Text: copyNew},
			func(n int64) string { return fmt.Sprintf(`{"customer":%d,"item_count":%d}`, n, n%7) }},
	}}
	oldSide, newSide := r.versions[0], r.versions[1]
	e.write("old.avsc", copyOld)
	e.write("new.avsc", copyNew)
	e.write(oldSide.plan, fmt.Sprintf(copyPlan, oldSide.topic, newSide.topic))
	e.CreateTopic(oldSide.topic, rolloutPartitions)
	backlog := make([]peerRecord, 2000)
	for i := range backlog {
		backlog[i] = r.nextEvent(oldSide)
	}
	e.peerProduce(oldSide.topic, peerSchema{}, oldSide.schema, backlog)
	e.run(0, "plan", oldSide.plan, "--reverse", "--out", newSide.plan, "--accept")
	return r
}

func (r *rollout) nextEvent(v version) peerRecord {
	const byKey = -1
	n := r.sent.Add(1)
	return peerRecord{Partition: byKey, Key: fmt.Appendf(nil, `"e%d"`, n), Value: []byte(v.value(n))}
}

func (r *rollout) startWorker() {
	r.worker = r.start("run", r.versions[0].plan, r.versions[1].plan, "--commit-interval", "300ms")
}

func (r *rollout) status() (report status.Report) {
	r.t.Helper()
	must(r.t, json.Unmarshal([]byte(r.run(0, "status", r.versions[0].plan, "--format", "json").stdout.String()), &report))
	return report
}

func (r *rollout) startProducer(v version) (stop func()) {
	return r.startPeerProducer(v.topic, v.schema, func() peerRecord { return r.nextEvent(v) })
}

// moveProducer starts the next instance before it stops the last, as a rolling deploy does.
func (r *rollout) moveProducer(p *rollingProducer) {
	stopLast := p.stop
	p.side = 1 - p.side
	p.stop = r.startProducer(r.versions[p.side])
	stopLast()
	r.t.Log("a producer moves to", r.versions[p.side].topic)
}

// newGroup begins at the start of the old topic, where Java's default would be its end.
func (r *rollout) newGroup(name string) *rollingGroup {
	g := &rollingGroup{name: r.name(name), seen: map[string]int{}}
	var offsets kadm.Offsets
	for p := range int32(rolloutPartitions) {
		offsets.AddOffset(r.versions[0].topic, p, 0, -1)
	}
	eventually(r.t, "the group has offsets", func() bool { return r.Admin.CommitAllOffsets(r.t.Context(), g.name, offsets) == nil })
	return g
}

func (r *rollout) javaGroup(name string) *rollingGroup {
	g := r.newGroup(name)
	read := r.startJavaConsumer(g.name)
	g.read = func(v version, limit int) []string { return read(v.topic, limit) }
	return g
}

func (r *rollout) pythonGroup(name string) *rollingGroup {
	g := r.newGroup(name)
	g.read = func(v version, limit int) []string {
		return r.checkValues(v, r.peerResume(g.name, limit, v.topic, peerSchema{}, v.schema))
	}
	return g
}

func (r *rollout) consumeAll(v version) map[string]int {
	seen := map[string]int{}
	for _, key := range r.checkValues(v, r.peerConsume(v.topic, peerSchema{}, v.schema)) {
		seen[key]++
	}
	return seen
}

// checkValues requires that each record is its event in the topic's schema, and returns the keys.
func (r *rollout) checkValues(v version, records []peerRecord) (keys []string) {
	r.t.Helper()
	for _, record := range records {
		var n int64
		if _, err := fmt.Sscanf(string(record.Key), `"e%d"`, &n); err != nil || string(record.Value) != v.value(n) {
			r.t.Fatalf("%s has %s under the key %s", v.topic, record.Value, record.Key)
		}
		keys = append(keys, fmt.Sprint("e", n))
	}
	return keys
}

func (r *rollout) consume(g *rollingGroup, limit int) {
	for _, key := range g.read(r.versions[g.side], limit) {
		g.seen[key]++
		if g.seen[key] == 1 {
			continue
		}
		if len(g.moves) == 0 {
			r.t.Fatalf("group %s has read %s twice before any move", g.name, key)
		}
		g.moves[len(g.moves)-1].repeated++
	}
}

// moveGroup tries again only where a user would: until the jobs have copied what the group has read.
func (r *rollout) moveGroup(g *rollingGroup) {
	r.t.Helper()
	var cutover *process
	eventually(r.t, "group "+g.name+" has moved", func() bool {
		cutover = r.start("cutover", r.versions[g.side].plan, "--group", g.name, "--watch", "100ms", "--execute", "--format", "json")
		code := cutover.exitCode()
		if code != 0 && !strings.Contains(cutover.stdout.String(), `"ahead-of-copy"`) {
			r.t.Fatalf("exit code %d: %s\nthe worker: %s", code, cutover, r.worker)
		}
		return code == 0
	})
	var report struct{ Groups []struct{ Repeats int } }
	must(r.t, json.Unmarshal([]byte(cutover.stdout.String()), &report))
	offsets, err := r.Admin.FetchOffsets(r.t.Context(), g.name)
	must(r.t, err)
	g.side = 1 - g.side
	move := groupMove{topic: r.versions[g.side].topic, offsets: offsets, seen: maps.Clone(g.seen), announced: report.Groups[0].Repeats}
	g.moves = append(g.moves, move)
	r.t.Logf("group %s has seen %d of %d events, and moves to %s with %d to repeat", g.name, len(g.seen), r.sent.Load(), move.topic, move.announced)
}

func (r *rollout) wantEachEventOnce(topic string, seen map[string]int) {
	r.t.Helper()
	for n := range r.sent.Load() {
		if count := seen[fmt.Sprint("e", n+1)]; count != 1 {
			r.t.Fatalf("%s holds event %d of %d %d times", topic, n+1, r.sent.Load(), count)
		}
	}
}

// judge requires that a group has seen every event, and that each cut-over announced just the events
// that the group had seen and that lay ahead of it. A group that moves on early does not meet them all.
func (r *rollout) judge(g *rollingGroup, records map[string][]*kgo.Record) {
	r.t.Helper()
	if len(g.seen) != int(r.sent.Load()) {
		r.t.Errorf("group %s has seen %d of %d events", g.name, len(g.seen), r.sent.Load())
	}
	for i, move := range g.moves {
		ahead := slices.DeleteFunc(slices.Clone(records[move.topic]), func(record *kgo.Record) bool {
			return record.Offset < move.offsets[move.topic][record.Partition].At || move.seen[string(record.Key)] == 0
		})
		last := i == len(g.moves)-1
		if move.announced != len(ahead) || move.repeated > move.announced || last && move.repeated != move.announced {
			r.t.Errorf("group %s, move %d: %d repeats were announced, %d lay ahead, and it read %d", g.name, i+1, move.announced, len(ahead), move.repeated)
		}
	}
}
