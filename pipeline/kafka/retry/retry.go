// Package retry is the one policy for waiting out a fault that passes by itself, such as an election or an outage.
package retry

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/twmb/franz-go/pkg/kerr"
)

// Patience is how long a command tries again. It outlasts a change of leader, and a broker's restart. Only tests change it.
var Patience = time.Minute

// long is the time after which a wait is worth a word.
const long = 3 * time.Second

type transientError struct {
	error
	wait time.Duration
}

func (e transientError) Unwrap() error { return e.error }

// Later marks an error as one that may pass.
func Later(err error) error { return After(0, err) }

// After is like Later, where the server has said how long to wait.
func After(wait time.Duration, err error) error { return transientError{err, wait} }

// IsTransient reports whether to try again after an error.
func IsTransient(err error) bool {
	_, marked := errors.AsType[transientError](err)
	return marked || kerr.IsRetriable(err) || errors.Is(err, kerr.ConcurrentTransactions)
}

// Pauses grow from a few milliseconds to a second or two. They are random, so that rivals fall out of step.
type Pauses struct{ backoff backoff.ExponentialBackOff }

// NewPauses starts with about the given pause.
func NewPauses(first time.Duration) *Pauses {
	return &Pauses{backoff.ExponentialBackOff{InitialInterval: first, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: max(time.Second, 10*first)}}
}

// Next returns the next pause.
func (p *Pauses) Next() time.Duration { return p.backoff.NextBackOff() }

// Reset goes back to the first pause.
func (p *Pauses) Reset() { p.backoff.Reset() }

// Sleep waits for a time, or until the context ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

type reporterKey struct{}

// Patiently returns a context under which Do never gives up, as a long-lived job needs.
// The report is told the cause of each long wait, and nil when that has ended.
func Patiently(ctx context.Context, report func(error)) context.Context {
	return context.WithValue(ctx, reporterKey{}, report)
}

// IsPatient reports whether the context is from Patiently.
func IsPatient(ctx context.Context) bool { return ctx.Value(reporterKey{}) != nil }

// Do calls try until its error is nil or not transient, or Patience is used up.
func Do(ctx context.Context, try func() error) error {
	return Policy{First: 4 * time.Millisecond, Patience: Patience}.Do(ctx, try)
}

// Policy is for a server that needs other timings than Do has.
type Policy struct {
	First, Patience time.Duration
}

// Do is like the function Do.
func (p Policy) Do(ctx context.Context, try func() error) error {
	report, patient := ctx.Value(reporterKey{}).(func(error))
	began, pauses := time.Now(), NewPauses(p.First)
	reported := false
	defer func() {
		if reported {
			report(nil)
		}
	}()
	for {
		err := try()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if !IsTransient(err) {
			return err
		}
		asked, _ := errors.AsType[transientError](err)
		pause := max(pauses.Next(), asked.wait)
		waited := time.Since(began) + pause
		if !patient && waited > p.Patience {
			return err
		}
		if patient && waited > long {
			reported = true
			report(err)
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
