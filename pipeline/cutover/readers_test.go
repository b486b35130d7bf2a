package cutover_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/cutover"
	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/transform/finding"
)

func newStoppedGroup(t *testing.T) *fixture {
	f := newFixture(t, testjob.Edits{}, 1)
	f.Fill(1, 0, 4)
	f.CatchUp()
	f.Commit(group, source, offsets{0: 1})
	return f
}

func TestAListThatFailsIsNotTakenForComplete(t *testing.T) {
	f := newStoppedGroup(t)
	if r := f.run(options{}); !r.ReadersComplete || len(r.Readers) != 1 {
		t.Fatalf("got %s", text(r))
	}
	f.Kafka.ControlKey(kmsg.ListGroups.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.Kafka.KeepControl()
		response := request.ResponseKind().(*kmsg.ListGroupsResponse)
		response.ErrorCode = kerr.UnknownServerError.Code
		return response, nil, true
	})
	if r := f.run(options{}); r.ReadersComplete || !strings.Contains(text(r.Warnings), "list the groups") {
		t.Errorf("got %s", text(r))
	}
	f.run(finish, "no-readers")
}

func TestAGroupThatCannotBeDescribedMayBeAReader(t *testing.T) {
	f := newStoppedGroup(t)
	f.Commit("secret", source, offsets{0: 1})
	f.Kafka.ControlKey(kmsg.DescribeGroups.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.Kafka.KeepControl()
		if request.(*kmsg.DescribeGroupsRequest).Groups[0] != "secret" {
			return nil, nil, false
		}
		response := request.ResponseKind().(*kmsg.DescribeGroupsResponse)
		response.Groups = []kmsg.DescribeGroupsResponseGroup{{Group: "secret", ErrorCode: kerr.GroupAuthorizationFailed.Code}}
		return response, nil, true
	})
	if r := f.run(finish, "no-readers"); r.ReadersComplete || len(r.Readers) != 1 {
		t.Errorf("got %s", text(r))
	}
	f.run(options{Finish: true, Leave: []string{"secret"}})
}

func TestAGroupThatWentBackByItselfIsNotListedAsMoved(t *testing.T) {
	f := newStoppedGroup(t)
	if r := f.run(execute); !r.Readers[0].Moved {
		t.Errorf("got %s", text(r))
	}
	f.Commit(group, source, offsets{0: 2})
	if r := f.run(options{}); r.Readers[0].Moved {
		t.Errorf("got %s", text(r))
	}
}

// Flink and Spark commit offsets without joining the group.
func TestACommitDuringTheChecksRefusesTheMove(t *testing.T) {
	f := newStoppedGroup(t)
	fetches := 0
	f.Kafka.ControlKey(kmsg.OffsetFetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if request.(*kmsg.OffsetFetchRequest).RequireStable {
			fetches++
			if fetches == 2 {
				f.Kafka.SleepControl(func() { f.Commit(group, source, offsets{0: 2}) })
			}
		}
		return nil, nil, false
	})
	_, err := cutover.Run(t.Context(), f.Of(f.Current), options{Groups: execute.Groups, Execute: true, Watch: time.Millisecond})
	if refusal, ok := errors.AsType[*finding.Refusal](err); !ok || refusal.Problems[0].Rule != "live-members" {
		t.Errorf("got %v", err)
	}
	f.wantCommitted(target, offsets{})
}
