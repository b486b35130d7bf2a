package preflight_test

import (
	"testing"
	"time"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/internal/testjob/stage"
	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/preflight"
)

func TestAJobThatResumesAtTheEndHasLostNoDeletes(t *testing.T) {
	now, kept := time.Now(), 24*time.Hour
	stopped := state.Partition{Position: 3, Counts: state.Counts{Copied: 3}, CaughtUpAt: now.Add(-2 * kept)}
	snapshot := &state.Snapshot{Job: &state.Job{}, Partitions: map[int32]state.Partition{0: stopped}}
	compacted := &topic.Info{Name: source, Configs: topic.Configs{"cleanup.policy": "compact"}}
	var r preflight.Report
	p := r.Resume(snapshot, preflight.Source{Info: compacted, Ends: []int64{3}, At: now}, 0, preflight.Overrides{})
	if r.Err() != nil || preflight.MayHaveLostDeletes(&p, 4, now.Add(time.Second), kept) {
		t.Errorf("a record that comes a second later would stop the job: %+v, %v", p, r.Err())
	}
}

func TestAChangedPlanMustKeepTheKeysSchema(t *testing.T) {
	const sameKeys = "key:\n  from: [old-key.avsc]\n  to: old-key.avsc\n"
	for name, c := range map[string]struct{ was, now, want string }{
		"a key section is added":   {"", testjob.Rekey, "partitions"},
		"a key section is removed": {testjob.Rekey, "", "partitions"},
		"another key schema":       {testjob.Rekey, sameKeys, "partitions"},
		"only the values change":   {testjob.Rekey, testjob.Rekey + "where: 'id != 1'", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := stage.New(t, edits{Target: "partitions: 2", Rest: c.was}, 1)
			s.CatchUp()
			survey, err := preflight.Check(t.Context(), s.Conn, s.Plan(edits{Target: "partitions: 2", Rest: c.now}),
				preflight.DefaultWorker, preflight.Overrides{AllowPlanChange: true})
			if s.Must(err); rules(survey.Refusals) != c.want {
				t.Errorf("got %v", survey.Refusals)
			}
		})
	}
}
