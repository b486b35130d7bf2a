package preflight_test

import (
	"testing"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/internal/testjob/stage"
	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/preflight"
)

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
			survey, err := preflight.Check(t.Context(), s.Of(s.Plan(edits{Target: "partitions: 2", Rest: c.now})),
				"default", job.Overrides{AllowPlanChange: true})
			if s.Must(err); rules(survey.Refusals) != c.want {
				t.Errorf("got %v", survey.Refusals)
			}
		})
	}
}
