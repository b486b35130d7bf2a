package worker

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/route"
	"github.com/migrate/migrate/pipeline/job/stamp"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/finding"
)

// mostSuspects keeps a round of one request for each well within a transaction.
const mostSuspects = 500

// rejections finds the record for which the broker rejects a batch.
//
// The broker's answer comes when later records have been sent, and fails them
// all. So the transaction is aborted, and the next sends the failed records one
// at a time. One that fails alone is proven bad. That aborts too, and the third
// transaction takes it for a record error when it gets there.
type rejections struct {
	suspects map[state.Position]bool
	proven   map[state.Position]error
}

// rejectedError says that the target rejected one of the suspects.
type rejectedError struct {
	cause    error
	suspects map[state.Position]bool
}

func (e *rejectedError) Error() string {
	return "the target rejected a batch, so its records are tried one by one: " + e.cause.Error()
}

func (e *rejectedError) Unwrap() error { return errReopen }

func (e *rejectedError) add(record *kgo.Record, job stamp.JobID) {
	if source, ok := stamp.Find(record.Headers, job); ok && len(e.suspects) < mostSuspects {
		e.suspects[state.Position{Partition: source.Partition, Offset: source.Offset}] = true
	}
}

func (s *session) writeFailure(record *kgo.Record, err error) error {
	switch {
	case !route.IsRejection(err):
		return fmt.Errorf("write to %s partition %d: %w", record.Topic, record.Partition, err)
	case record.Topic == s.target.Name:
		return &rejectedError{cause: err, suspects: map[state.Position]bool{}}
	}
	return finding.Refuse("rejected", fmt.Sprintf("topic %s rejected a record: %v", record.Topic, err),
		"nothing is lost; lift the topic's limit on size or timestamps, and run again")
}

// try sends a suspect in a batch of its own.
func (s *session) try(record *kgo.Record, at state.Position) error {
	if err := s.producer.flush(); err != nil {
		return err
	}
	size := len(record.Key) + len(record.Value)
	if err := s.producer.send(record, &s.targetLimit); err != nil {
		return err
	}
	err := s.producer.flush()
	if rejected, ok := errors.AsType[*rejectedError](err); ok {
		s.rejections.proven[at] = &transcode.RecordError{
			Reason: fmt.Sprintf("topic %s rejected the record, of %d bytes: %v", s.target.Name, size, rejected.cause),
			Remedy: "change the topic's settings",
		}
		err = fmt.Errorf("%w: the target rejects %s", errReopen, s.place(at))
	}
	delete(s.rejections.suspects, at)
	return err
}

// learn keeps what the end of a session means for the next one.
func (w *worker) learn(err error) {
	if rejected, ok := errors.AsType[*rejectedError](err); ok {
		w.rejections.suspects = rejected.suspects
	}
	if needs, ok := errors.AsType[needsClient](err); ok {
		w.large.change(needs)
	}
}
