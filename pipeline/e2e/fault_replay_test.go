//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestFaultReplayKilledAndDoubled(t *testing.T) {
	const letters, kills = 60_000, 5
	j := sharedEnv(t).newLiveJob()
	j.traffic.stop()
	records := make([]*kgo.Record, letters)
	for i := range records {
		value, err := frame(int(j.traffic.schemaID.Load()), oldOrderSchema, oldOrder{Quantity: 1 + i, Customer: "n/a"})
		must(t, err)
		records[i] = &kgo.Record{Topic: j.source, Partition: int32(i % livePartitions), Key: fmt.Append(nil, i), Value: value}
	}
	j.Produce(records...)
	j.run(0, "run", j.plan, "--until-caught-up")
	mended := j.write("mended.yaml", fmt.Sprintf(copyPlan, j.source, j.target)+`    - {set: customer, expr: 'customer == "n/a" ? "0" : customer'}`+"\n")

	targetEnd := func() (sum int64) {
		ends, err := j.Admin.ListEndOffsets(t.Context(), j.target)
		must(t, err)
		for _, end := range ends[j.target] {
			sum += end.Offset
		}
		return sum
	}
	for kill := range kills {
		goal, replay := targetEnd()+1500, j.start("dlq", "replay", mended)
		for deadline := time.Now().Add(patience); targetEnd() < goal && !replay.ended(); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the replay writes nothing: %s", replay)
			}
		}
		if kill == 0 {
			replay.requireRunning() // or the test would show nothing
		}
		replay.kill()
	}
	for _, replay := range []*process{j.start("dlq", "replay", mended), j.start("dlq", "replay", mended)} {
		eventually(t, "the replay has ended", replay.ended)
		if !replay.cmd.ProcessState.Success() && !strings.Contains(replay.stderr.String(), "another dlq replay") {
			t.Fatalf("the replay failed: %s", replay)
		}
	}
	if list := j.run(0, "dlq", "list", mended); !regexp.MustCompile(`dlq +[\d,]+ replayed\n`).MatchString(list.stdout.String()) {
		t.Errorf("neither replay did the rest: %s", list)
	}
	j.requireLettersReplayed()
}

// requireLettersReplayed requires one marked copy of each source record that failed, in order, with customer 0.
func (j *liveJob) requireLettersReplayed() {
	schemaID := j.targetSchemaID()
	var want []string
	for _, r := range j.committed(j.source) {
		if _, _, failed := j.migrated(r.Value, schemaID); failed {
			value, err := frame(schemaID, newOrderSchema, newOrder{ItemCount: int64(j.decode(r.Value).Quantity)})
			must(j.t, err)
			want = append(want, describeRecord(r.Partition, r.Offset, r, value, append([]kgo.RecordHeader{}, r.Headers...)))
		}
	}
	var replays []*kgo.Record
	for _, r := range j.committed(j.target) {
		if last := len(r.Headers) - 1; r.Headers[last].Key == "migrate.replay" {
			r.Headers, replays = r.Headers[:last], append(replays, r)
		}
	}
	j.requireRecords(replays, "migrate.source", stampPattern, want)
}
