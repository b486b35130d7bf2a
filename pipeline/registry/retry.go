package registry

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/twmb/franz-go/pkg/sr"
)

const (
	firstPause        = 200 * time.Millisecond
	longestPause      = 10 * time.Second
	longestRetryAfter = 2 * time.Minute
	patientTimeout    = 30 * time.Second

	// A client that is not patient gives up at whichever of these comes first.
	briefTries = 5
	briefWait  = 12 * time.Second
)

// call makes one request, and again on the next replica after each outage. what completes "cannot …".
func call[T any](ctx context.Context, c *Client, what string, request func(context.Context, *sr.Client) (T, error)) (T, error) {
	var retryAfter time.Duration
	bounded := context.WithValue(ctx, retryAfterKey{}, &retryAfter)
	if !c.patient {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(bounded, briefWait)
		defer cancel()
	}
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPause, RandomizationFactor: 0.3, Multiplier: 2, MaxInterval: longestPause}
	for try := 1; ; try++ {
		turn := c.current.Load()
		at := c.replicas[int(turn)%len(c.replicas)]
		retryAfter = 0
		attempt, cancel := context.WithTimeout(bounded, c.attemptTimeout())
		answer, err := request(attempt, at.api)
		cancel()
		if err != nil && ctx.Err() != nil {
			return answer, ctx.Err()
		}
		err = classify(err, at.url, what)
		outage, ok := errors.AsType[*OutageError](err)
		if !ok {
			if try > 1 {
				c.report(nil)
			}
			return answer, err
		}
		c.current.CompareAndSwap(turn, turn+1)
		if c.givesUp(outage, try) {
			return answer, err
		}
		pause := max(pauses.NextBackOff(), retryAfter)
		if deadline, ok := bounded.Deadline(); ok && !c.patient && time.Until(deadline) < pause {
			return answer, err
		}
		c.log.Log(ctx, c.retryLevel(), "waiting for the schema registry", "error", err, "retry_in", pause.Round(time.Millisecond).String())
		c.report(err)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return answer, ctx.Err()
		}
	}
}

// attemptTimeout leaves each replica its share of a brief wait.
func (c *Client) attemptTimeout() time.Duration {
	if c.patient {
		return patientTimeout
	}
	return briefWait / time.Duration(len(c.replicas))
}

func (c *Client) givesUp(outage *OutageError, tries int) bool {
	if c.patient || tries < len(c.replicas) {
		return false
	}
	return outage.misdirected || tries >= briefTries
}

// retryLevel keeps brief retries quiet: they end soon, in an answer or in an error that says it all.
func (c *Client) retryLevel() slog.Level {
	if c.patient {
		return slog.LevelWarn
	}
	return slog.LevelDebug
}

func (c *Client) report(cause error) {
	if c.waiting != nil {
		c.waiting(cause)
	}
}

type retryAfterKey struct{}

// retryAfterReader hands the Retry-After header to [call] through the context, since sr's errors hold no headers.
type retryAfterReader struct{ next http.RoundTripper }

func (r retryAfterReader) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := r.next.RoundTrip(req)
	if into, ok := req.Context().Value(retryAfterKey{}).(*time.Duration); ok && err == nil {
		*into = min(parseRetryAfter(resp.Header.Get("Retry-After")), longestRetryAfter)
	}
	return resp, err
}

func parseRetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}
