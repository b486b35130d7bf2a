//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/migrate/migrate/pipeline/e2e/localkafka"
	"github.com/migrate/migrate/pipeline/verify"
)

// What the broker's own retention removes is no fault, and the same loss under a wider limit is.
func TestTheFinishAfterRealRetention(t *testing.T) {
	e := ownEnv(t, localkafka.Options{Brokers: 1, Config: map[string]string{"log.retention.check.interval.ms": "200", "log.initial.task.delay.ms": "0"}})
	m := newMigration(e, 1, "retention.ms=-1")
	e.CreateTopic(m.target, 1, "retention.ms=-1", "segment.ms=1")
	// Each run's markers start new segments.
	const segments, each = 3, 200
	for segment := range segments {
		var records []peerRecord
		for i := range each {
			r := keyedOrder(0, segment*each+i, i*7919, 1)
			r.Timestamp = time.Now().Add(-time.Hour).UnixMilli()
			records = append(records, r)
		}
		m.produce(records)
		m.run(0, "run", m.plan, "--until-caught-up")
	}

	set := func(key, value string) {
		_, err := m.Admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: key, Value: &value}}, m.target)
		must(t, err)
	}
	finish := []string{"cutover", m.plan, "--finish", "--watch", "100ms"}
	for _, limit := range []struct{ key, value, wider string }{
		{"retention.bytes", "3000", "1000000"},
		{"retention.ms", "1000", "36000000"},
	} {
		oldest := m.ReadCommitted(m.target)[0].Offset
		set(limit.key, limit.value)
		// To read the topic now would wait for ever for a record that retention takes meanwhile.
		eventually(t, "the broker has deleted a segment by "+limit.key, func() bool {
			starts, err := m.Admin.ListStartOffsets(t.Context(), m.target)
			return err == nil && starts[m.target][0].Offset > oldest
		})
		report := m.verify(0)
		if len(report.Unchecked) != 1 || report.Unchecked[0].Reason != verify.TargetRetention {
			t.Fatalf("under %s: %+v", limit.key, report)
		}
		m.run(0, finish...)

		set(limit.key, limit.wider)
		eventually(t, "the broker has the wider limit", func() bool { return m.hasConfig(m.target, limit.key, limit.wider) })
		if refused := m.run(3, finish...); !strings.Contains(refused.stdout.String(), "should have kept it") {
			t.Errorf("under a wider %s: %s", limit.key, refused)
		}
	}
}

func (m *migration) hasConfig(topic, key, value string) bool {
	described, err := m.Admin.DescribeTopicConfigs(m.t.Context(), topic)
	must(m.t, err)
	for _, config := range described[0].Configs {
		if config.Key == key {
			return config.MaybeValue() == value
		}
	}
	return false
}

// The worker's checkpoint is open, so the finish must take over its lane.
func TestTheFinishAfterAWorkerWasKilled(t *testing.T) {
	m := newMigration(sharedEnv(t), 2)
	m.produce([]peerRecord{keyedOrder(0, 1, 1, 1), keyedOrder(1, 2, 2, 1)})
	m.run(0, "run", m.plan, "--until-caught-up")
	worker := m.start("run", m.plan, "--commit-interval", "100ms")
	m.produce([]peerRecord{keyedOrder(0, 3, 3, 1)})
	eventually(t, "the job has caught up", func() bool { return m.verify(0).Matched == 3 })
	worker.kill()
	if finished := m.run(0, "cutover", m.plan, "--finish", "--wait", "--watch", "500ms", "--execute"); !strings.Contains(finished.stdout.String(), "finished at") {
		t.Errorf("got %s", finished)
	}
}
