package worker

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/route"
)

const (
	// The bounds of an ordinary batch: the client's least, and what leaves room in the buffer for more.
	leastBatchBytes = 512
	mostBatchBytes  = maxBufferedBytes / 2
	// largeLinger is how long a worker stays ready for large records after the last one.
	largeLinger = time.Minute
)

// stateLimit is the least that a broker takes by default.
var stateLimit = route.Limit{Bytes: 1_000_012}

// largeRecords switches a worker between two kinds of client.
//
// The client caps a batch before compression and the broker after it, so a
// record that fits only compressed needs a client with no cap. That one must
// flush often to keep its other batches small, and is slower. So a worker uses
// it only while such records come.
type largeRecords struct {
	limit *route.Limit // of the topic that needs it, or nil
	last  time.Time
}

func (l *largeRecords) on() bool { return l.limit != nil }

func batchBytes(limit *route.Limit) int {
	return min(max(limit.Bytes, leastBatchBytes), mostBatchBytes)
}

func (l *largeRecords) options(limits ...route.Limit) []kgo.Opt {
	if l.on() {
		return l.limit.LargeRecords()
	}
	return []kgo.Opt{
		kgo.MaxBufferedBytes(maxBufferedBytes),
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 {
			for i := range limits {
				if topic != "" && topic == limits[i].Topic {
					return int32(batchBytes(&limits[i]))
				}
			}
			return int32(stateLimit.Bytes)
		}),
	}
}

// admit halts before a record that needs another client than the session has.
func (l *largeRecords) admit(size int, limit *route.Limit) error {
	if size <= batchBytes(limit) {
		return nil
	}
	l.last = time.Now()
	if l.on() && l.limit.Codec == limit.Codec {
		return nil
	}
	return haltError{needsClient{limit: *limit, size: size}}
}

// idle reports whether it is time to go back to the faster client.
func (l *largeRecords) idle() bool { return l.on() && time.Since(l.last) > largeLinger }

// needsClient asks for a session with the client for a topic's large records,
// or with the zero limit, for an ordinary one.
type needsClient struct {
	limit route.Limit
	size  int
}

func (n needsClient) Unwrap() error { return errReopen }

func (n needsClient) Error() string {
	if n.size == 0 {
		return "large records have stopped coming"
	}
	return fmt.Sprintf("a record of %d bytes must go to %s in a batch of its own", n.size, n.limit.Topic)
}

// change takes effect in the next session. The last commit of this one is still made with its client.
func (l *largeRecords) change(n needsClient) {
	l.limit = nil
	if n.size > 0 {
		l.limit = &n.limit
	}
}
