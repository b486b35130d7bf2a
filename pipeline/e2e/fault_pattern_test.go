//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Matching the target's pattern is nearly all the work of this job, so that is where a freeze finds the worker.
// A budget on the clock would run out meanwhile, and make a dead letter of a valid record.
func TestFaultFreezeMakesNoDeadLetter(t *testing.T) {
	const (
		records = 150
		freezes = 2
		pause   = 6 * time.Second
		schema  = `{"title":"Note","type":"object","properties":{"text":{"type":"string"%s}},"required":["text"]}`
		plan    = `version: 1
name: %[2]s
source: {topic: %[1]s}
target: {topic: %[2]s}
value: {from: [old.json], to: new.json, framing: none}
on_error: dead_letter
`
	)
	t.Parallel()
	j := sharedEnv(t).describeLiveJob(keptPartitions)
	j.write("old.json", fmt.Sprintf(schema, ""))
	j.write("new.json", fmt.Sprintf(schema, `,"pattern":"^(?:(?!forbidden).)*$"`))
	j.write("plan.yaml", fmt.Sprintf(plan, j.source, j.target))
	j.CreateTopic(j.source, livePartitions, "max.message.bytes=4000000")
	valid := fmt.Appendf(nil, `{"text":%q}`, strings.Repeat("a", 100_000))
	j.Produce(&kgo.Record{Topic: j.source, Value: []byte(`{"text":"forbidden"}`)})
	worker := j.worker("a", "--session-timeout", "30s")
	j.reaches(worker, j.Admin.ListEndOffsets)

	for range freezes {
		var batch []*kgo.Record
		for range records {
			batch = append(batch, &kgo.Record{Topic: j.source, Value: valid})
		}
		j.Produce(batch...)
		time.Sleep(300 * time.Millisecond) // the moment of the freeze
		worker.signal(syscall.SIGSTOP)
		time.Sleep(pause)
		worker.signal(syscall.SIGCONT)
		j.reaches(worker, j.Admin.ListEndOffsets)
	}
	worker.stop()

	for topic, want := range map[string]int{j.target: freezes * records, j.deadLetters: 1} {
		if committed, all := len(j.committed(topic)), len(j.ReadUncommitted(topic)); committed != want || all != want {
			t.Errorf("%s has %d records, %d of them committed; want %d", topic, all, committed, want)
		}
	}
}
