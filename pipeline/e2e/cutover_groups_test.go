//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/cutover"
	"github.com/migrate/migrate/pipeline/e2e/localkafka"
	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/kafka"
)

// typedGroup is a group that has read the first four of ten orders, and still has its member.
type typedGroup struct {
	name string
	// offset is what Kafka has stored of that.
	offset int64
	leave  func()
	// readTarget returns the keys that it gets from the target, up to the last order.
	readTarget func() []string
}

func TestGroupsOfEachTypeAreListedAndMoved(t *testing.T) {
	if !kafkaIs(t, localkafka.V4) {
		t.Skip("these groups need Kafka 4")
	}
	e := ownEnv(t, localkafka.Options{Brokers: 1, Config: map[string]string{
		"share.coordinator.state.topic.replication.factor": "1",
		"share.coordinator.state.topic.min.isr":            "1",
		"share.coordinator.state.topic.num.partitions":     "1",
		"group.share.min.heartbeat.interval.ms":            "200",
		"group.share.heartbeat.interval.ms":                "200",
	}})
	for groupType, join := range map[kafka.GroupType]func(*migration) typedGroup{
		kafka.ConsumerGroup: (*migration).joinAsConsumer,
		kafka.StreamsGroup:  (*migration).joinAsStreams,
		kafka.ShareGroup:    (*migration).joinAsShare,
	} {
		t.Run(string(groupType), func(t *testing.T) {
			m := newMigration(e.fork(t), 1)
			var records []peerRecord
			for i := range 10 {
				records = append(records, keyedOrder(0, i, i, 1))
			}
			m.produce(records[:4])
			g := join(m)
			m.run(0, "run", m.plan, "--until-caught-up")
			live := m.cutover(3, "--group", g.name, "--execute")
			want := job.Reader{Group: g.name, Type: groupType, Side: job.OnSource, Members: 1, Active: true, Lag: 4 - g.offset}
			if !slices.Equal(live.Readers, []job.Reader{want}) || !live.ReadersComplete || live.Moves[0].Problems[0].Rule != "live-members" {
				t.Errorf("with a member: %+v", live)
			}
			if refused := m.run(3, "cutover", m.plan, "--watch", "10ms", "--finish"); !strings.Contains(refused.stdout.String(), "groups that still read") {
				t.Errorf("the finish: %s", refused)
			}

			g.leave()
			m.produce(records[4:])
			m.run(0, "run", m.plan, "--until-caught-up")
			moved := m.cutover(0, "--group", g.name, "--execute").Moves[0]
			if moved.Status != cutover.Moved || moved.RepeatsCounted != (groupType != kafka.ShareGroup) {
				t.Errorf("with no member: %+v", moved)
			}
			if again := m.cutover(0, "--group", g.name); again.Moves[0].Status != cutover.AlreadyMoved || !again.Readers[0].Moved || again.Readers[0].Type != groupType {
				t.Errorf("the second call: %+v", again)
			}
			if got := g.readTarget(); !slices.Equal(got, []string{"k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7", "k8", "k9"}[g.offset:]) {
				t.Errorf("it gets %v from the target", got)
			}
		})
	}
}

func (m *migration) cutover(code int, args ...string) (report cutover.Report) {
	m.t.Helper()
	out := m.run(code, append([]string{"cutover", m.plan, "--watch", "10ms", "--format", "json"}, args...)...)
	must(m.t, json.Unmarshal([]byte(out.stdout.String()), &report))
	return report
}

func (m *migration) pollThrough(client *kgo.Client, lastKey string) (keys []string) {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), patience)
	defer cancel()
	for !slices.Contains(keys, lastKey) {
		fetches := client.PollFetches(ctx)
		must(m.t, fetches.Err())
		for r := range fetches.RecordsAll() {
			keys = append(keys, string(r.Key))
		}
	}
	return keys
}

func (m *migration) joinAsConsumer() typedGroup {
	name := m.name("billing")
	join := func(topic string) *kgo.Client {
		return m.NewClient(kgo.ConsumerGroup(name), kgo.ConsumeTopics(topic), kgo.ServerSideBalancer())
	}
	member := join(m.source)
	m.pollThrough(member, "k3")
	must(m.t, member.CommitUncommittedOffsets(m.t.Context()))
	return typedGroup{name, 4, member.Close, func() []string { return m.pollThrough(join(m.target), "k9") }}
}

func (m *migration) joinAsShare() typedGroup {
	name := m.name("queue")
	join := func(topic string) *kgo.Client { return m.NewClient(kgo.ShareGroup(name), kgo.ConsumeTopics(topic)) }
	// By default a share group begins at the end, which is also what it would do on the target without a cut-over.
	var start kadm.Offsets
	start.AddOffset(m.source, 0, 2, -1)
	eventually(m.t, "the share coordinator is ready", func() bool {
		answers, err := m.Admin.AlterShareGroupOffsets(m.t.Context(), name, start)
		return err == nil && answers.Ok()
	})
	member := join(m.source)
	m.pollThrough(member, "k3")
	member.MarkAcks(kgo.AckAccept)
	must(m.t, member.FlushAcks(m.t.Context()))
	// The broker stores an acknowledgement with the start offset from before it.
	return typedGroup{name, 2, member.Close, func() []string { return m.pollThrough(join(m.target), "k9") }}
}

// joinAsStreams stands in for a Kafka Streams application with the requests that one sends.
func (m *migration) joinAsStreams() typedGroup {
	const leaveEpoch = -1
	name := m.name("enricher")
	client := m.NewClient()
	var coordinator *kgo.Broker
	eventually(m.t, "the group has a coordinator", func() bool {
		found := m.Admin.FindGroupCoordinators(m.t.Context(), name)[name]
		coordinator = client.Broker(int(found.NodeID))
		return found.Err == nil
	})
	memberID := rand.Text()
	heartbeat := func(request *kmsg.StreamsGroupHeartbeatRequest) (epoch int32) {
		request.Group = name
		request.MemberID = memberID
		eventually(m.t, "the coordinator has loaded its groups", func() bool {
			response, err := request.RequestWith(m.t.Context(), coordinator)
			must(m.t, err)
			epoch = response.MemberEpoch
			if err = kerr.ErrorForCode(response.ErrorCode); !kerr.IsRetriable(err) {
				must(m.t, err)
			}
			return err == nil
		})
		return epoch
	}
	join := kmsg.NewPtrStreamsGroupHeartbeatRequest()
	join.RebalanceTimeoutMillis = int32(time.Minute.Milliseconds())
	join.ProcessID = &memberID
	join.ActiveTasks = []kmsg.TaskIDs{}
	join.StandbyTasks = []kmsg.TaskIDs{}
	join.WarmupTasks = []kmsg.TaskIDs{}
	join.Topology = &kmsg.StreamsGroupHeartbeatRequestTopology{
		Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SubtopologyID: "0", SourceTopics: []string{m.source}}},
	}

	topics, err := m.Admin.ListTopics(m.t.Context(), m.source)
	must(m.t, err)
	commit := kmsg.NewPtrOffsetCommitRequest()
	commit.Group = name
	commit.MemberID = memberID
	commit.Generation = heartbeat(join)
	commit.Topics = []kmsg.OffsetCommitRequestTopic{{
		Topic: m.source, TopicID: topics[m.source].ID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 4, LeaderEpoch: -1}},
	}}
	committed, err := commit.RequestWith(m.t.Context(), client)
	must(m.t, err)
	must(m.t, kerr.ErrorForCode(committed.Topics[0].Partitions[0].ErrorCode))

	leave := func() {
		request := kmsg.NewPtrStreamsGroupHeartbeatRequest()
		request.MemberEpoch = leaveEpoch
		heartbeat(request)
	}
	return typedGroup{name, 4, leave, func() []string {
		offsets, err := m.Admin.FetchOffsets(m.t.Context(), name)
		must(m.t, err)
		offsets.DeleteFunc(func(o kadm.OffsetResponse) bool { return o.Topic != m.target })
		return m.pollThrough(m.NewClient(kgo.ConsumePartitions(offsets.KOffsets())), "k9")
	}}
}
