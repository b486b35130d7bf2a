package preflight_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/testjob/stage"
)

func TestAForeignRecordIsFoundBehindALongAbortedAttempt(t *testing.T) {
	t.Parallel()
	s := stage.New(t, edits{}, 1)
	s.CreateTopic(target, 1)
	s.Produce(&kgo.Record{Topic: target, Value: []byte("x")})
	attempt := make([]*kgo.Record, 300)
	for i := range attempt {
		attempt[i] = &kgo.Record{Topic: target}
	}
	s.Begin(attempt...)(kgo.TryAbort)
	if got := check(t, s.Job, edits{}).Refusals; rules(got) != "foreign-records" {
		t.Errorf("got %v", got)
	}
}
