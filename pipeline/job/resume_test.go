package job_test

import (
	"testing"
	"time"

	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
)

func TestAJobThatResumesAtTheEndHasLostNoDeletes(t *testing.T) {
	now, kept := time.Now(), 24*time.Hour
	stopped := state.Partition{Position: 3, Counts: state.Counts{Copied: 3}, CaughtUpAt: now.Add(-2 * kept)}
	snapshot := &state.Snapshot{Job: &state.Job{}, Partitions: map[int32]state.Partition{0: stopped}}
	compacted := &kafka.Topic{Name: "orders", Configs: kafka.Configs{"cleanup.policy": "compact"}}
	r := job.Resume(snapshot, &kafka.Log{Topic: compacted, Ends: []int64{3}}, 0, now, job.Overrides{})
	if len(r.Refusals) > 0 || job.MayHaveLostDeletes(&r.Progress, 4, now.Add(time.Second), kept) {
		t.Errorf("a record that comes a second later would stop the job: %+v, %v", r.Progress, r.Refusals)
	}
}
