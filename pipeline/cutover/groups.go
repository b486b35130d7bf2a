package cutover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/state"
)

// group is a consumer group as its coordinator knows it.
type group struct {
	name    string
	members int
	// topics are those that its members subscribe to or are assigned.
	topics  []string
	offsets kadm.OffsetResponses
}

// committed returns the group's offsets in a topic, by partition.
func (g *group) committed(topic string) map[int32]int64 {
	offsets := map[int32]int64{}
	for p, o := range g.offsets[topic] {
		if o.At >= 0 {
			offsets[p] = o.At
		}
	}
	return offsets
}

// describeGroups takes a group that does not exist for an empty one.
func (k *cutover) describeGroups(ctx context.Context, names []string) ([]group, error) {
	groups, err := k.members(ctx, names)
	if err != nil {
		return nil, err
	}
	fetched := k.Of.From.Admin.FetchManyOffsets(ctx, names...)
	for i := range groups {
		g := &groups[i]
		answer := fetched[g.name]
		if err := cmp.Or(answer.Err, answer.Fetched.Error()); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
			return nil, fmt.Errorf("fetch the offsets of group %s: %w", g.name, err)
		}
		g.offsets = answer.Fetched
	}
	return groups, nil
}

func (k *cutover) members(ctx context.Context, names []string) ([]group, error) {
	classic, err := k.Of.From.DescribeGroups(ctx, names...)
	if err != nil {
		return nil, err
	}
	// The classic request calls a group of the consumer protocol (KIP-848) missing or empty. An error here
	// means a broker without that protocol; in any case a broker rejects our commit to a group with members.
	modern, _ := k.Of.From.Admin.DescribeConsumerGroups(ctx, names...)
	groups := make([]group, len(names))
	for i, name := range names {
		c, m := classic[name], modern[name]
		groups[i] = group{
			name: name, members: max(len(c.Members), len(m.Members)),
			topics: slices.Concat(c.JoinTopics(), c.AssignedPartitions().Topics(), m.SubscribedTopics(), m.AssignedPartitions().Topics()),
		}
	}
	return groups, nil
}

// findReaders keeps its failure in readersErr, as only the finish depends on it.
func (k *cutover) findReaders(ctx context.Context) error {
	listed, err := k.Of.From.Admin.ListGroups(ctx)
	names := slices.DeleteFunc(listed.Groups(), func(name string) bool {
		protocol := listed[name].ProtocolType
		return name == state.Group(k.Plan.Name) || protocol != "" && protocol != "consumer"
	})
	var groups []group
	if err == nil && len(names) > 0 {
		groups, err = k.describeGroups(ctx, names)
	}
	k.readersErr = err
	k.readers = k.Readers(ctx, job.ListGroups(ctx, k.Of))
	k.report.Readers = []Reader{}
	for _, g := range groups {
		offsets := g.committed(k.Source.Name)
		reader := Reader{Group: g.name, Members: g.members, Active: slices.Contains(g.topics, k.Source.Name)}
		reader.Moved = !reader.Active && len(g.committed(k.Target.Name)) > 0
		for p, end := range k.Source.Stable {
			reader.Lag += max(end-max(offsets[int32(p)], k.Source.Starts[p]), 0)
		}
		if reader.Active || len(offsets) > 0 {
			k.report.Readers = append(k.report.Readers, reader)
		}
	}
	return nil
}
