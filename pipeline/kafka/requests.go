package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/kafka/retry"
)

// Partition is one partition of a topic.
type Partition struct {
	Topic  *Topic
	Number int32
}

func (p Partition) String() string { return fmt.Sprintf("%s partition %d", p.Topic.Name, p.Number) }

// All lists the topic's partitions.
func (t *Topic) All() []Partition {
	all := make([]Partition, t.Partitions)
	for i := range all {
		all[i] = Partition{t, int32(i)}
	}
	return all
}

// ErrReplaced says that another topic of the same name has taken the place of the one in use.
var ErrReplaced = errors.New("the topic was deleted and created again")

func (t *Topic) leader(partition int32) int32 {
	if detail, ok := (*t.leaders.Load())[partition]; ok {
		return detail.Leader
	}
	return -1
}

// findLeaders is for after a failed request. If it fails too, so will the next request, with the better message.
func (t *Topic) findLeaders(ctx context.Context) error {
	now, _ := t.Now(ctx)
	if now == nil {
		return nil
	}
	if now.ID != t.ID {
		return fmt.Errorf("%s: %w", t.Name, ErrReplaced)
	}
	t.leaders.Store(now.leaders.Load())
	return nil
}

// askLeaders calls ask for each leader of each topic, all at once, with the partitions in their given order.
// Of several errors it returns one that is not transient, if there is one.
func askLeaders(ctx context.Context, partitions []Partition, ask func(t *Topic, leader int32, numbers []int32) error) error {
	type share struct {
		topic  *Topic
		leader int32
	}
	shares := map[share][]int32{}
	for _, p := range partitions {
		s := share{p.Topic, p.Topic.leader(p.Number)}
		shares[s] = append(shares[s], p.Number)
	}
	results := make(chan error, len(shares))
	for s, numbers := range shares {
		go func() {
			var err error
			if s.leader < 0 {
				err = fmt.Errorf("%s: %w", Partition{s.topic, numbers[0]}, kerr.LeaderNotAvailable)
			} else {
				err = ask(s.topic, s.leader, numbers)
			}
			if retry.IsTransient(err) {
				err = cmp.Or(s.topic.findLeaders(ctx), err)
			}
			results <- err
		}()
	}
	var worst error
	for range shares {
		worst = worse(worst, <-results)
	}
	return worst
}

// worse prefers an error to none, and one that is final to one that may pass.
func worse(a, b error) error {
	if a == nil || b != nil && retry.IsTransient(a) && !retry.IsTransient(b) {
		return b
	}
	return a
}

// send makes one request, once. An error that is not the broker's own answer is the network's, and may pass.
func send[R kmsg.Response](ctx context.Context, client *kgo.Client, broker int32, request kmsg.Request) (response R, err error) {
	answer, err := client.Broker(int(broker)).Request(ctx, request)
	if err == nil {
		return answer.(R), nil
	}
	if _, answered := errors.AsType[*kerr.Error](err); answered || errors.Is(err, kgo.ErrClientClosed) {
		return response, err
	}
	return response, retry.Later(fmt.Errorf("broker %d: %w", broker, err))
}

// errNoAnswer is for a partition that a response leaves out, as a throttled one does.
var errNoAnswer = retry.Later(errors.New("the broker's answer leaves it out"))

// coordinator is the broker in charge of a group or of a transactional id.
type coordinator struct {
	client *kgo.Client
	key    string
	find   func(context.Context, ...string) kadm.FindCoordinatorResponses
	broker atomic.Pointer[int32] // nil if it is not known
}

// askCoordinator makes one request, once. The error includes the code that the response holds.
func askCoordinator[R kmsg.Response](ctx context.Context, c *coordinator, request kmsg.Request, code func(R) int16) (response R, err error) {
	broker := c.broker.Load()
	if broker == nil {
		found := c.find(ctx, c.key)[c.key]
		if _, answered := errors.AsType[*kerr.Error](found.Err); answered {
			return response, found.Err
		}
		if found.Err != nil || found.Host == "" {
			return response, retry.Later(cmp.Or(found.Err, error(kerr.CoordinatorNotAvailable)))
		}
		broker = &found.NodeID
		c.broker.Store(broker)
	}
	if response, err = send[R](ctx, c.client, *broker, request); err == nil {
		err = kerr.ErrorForCode(code(response))
	}
	if retry.IsTransient(err) && !errors.Is(err, kerr.ConcurrentTransactions) {
		c.broker.Store(nil)
	}
	return response, err
}
