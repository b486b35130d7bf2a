//go:build e2e

package e2e

import (
	"context"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/e2e/localkafka"
)

// logAround shows the transactions near a record, since the broker's data is gone when a test has failed.
func (j *liveJob) logAround(topic string, partition int32, offset int64) {
	const reach = 30
	j.t.Logf("%s partition %d, around offset %d:", topic, partition, offset)
	from := map[string]map[int32]kgo.Offset{topic: {partition: kgo.NewOffset().At(max(offset-reach, 0))}}
	ctx, cancel := context.WithTimeout(j.t.Context(), 10*time.Second)
	defer cancel()
	j.logAborted(ctx, topic, partition, max(offset-reach, 0))
	for r := range j.NewClient(kgo.ConsumePartitions(from), kgo.KeepControlRecords()).PollRecords(ctx, 2*reach).RecordsAll() {
		if r.Attrs.IsControl() {
			j.t.Logf("%d: marker %x at %s, producer %d epoch %d", r.Offset, r.Key, r.Timestamp.Format(time.StampMilli), r.ProducerID, r.ProducerEpoch)
		} else {
			j.t.Logf("%d: record, producer %d epoch %d, leader epoch %d", r.Offset, r.ProducerID, r.ProducerEpoch, r.LeaderEpoch)
		}
	}
}

// logAborted shows the broker's index of aborted transactions, which read_committed consumers go by.
func (j *liveJob) logAborted(ctx context.Context, topic string, partition int32, from int64) {
	topics, err := j.Admin.ListTopics(ctx, topic)
	must(j.t, err)
	p := kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.FetchOffset, p.PartitionMaxBytes = partition, from, 16<<10
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = 1
	request.Topics = []kmsg.FetchRequestTopic{{Topic: topic, TopicID: topics[topic].ID, Partitions: []kmsg.FetchRequestTopicPartition{p}}}
	answer, err := request.RequestWith(ctx, j.NewClient().Broker(int(topics[topic].Partitions[partition].Leader)))
	must(j.t, err)
	for _, aborted := range answer.Topics[0].Partitions[0].AbortedTransactions {
		j.t.Logf("the broker lists an aborted transaction of producer %d from offset %d", aborted.ProducerID, aborted.FirstOffset)
	}
}

// brokerError matches an error in a broker's log, with the top of its stack trace.
var brokerError = regexp.MustCompile(`(?m)^.* ERROR .*(\n[^[\n].*){0,3}`)

// logBrokerErrors shows, if the test has failed, what lies behind an answer such as UNKNOWN_SERVER_ERROR.
func logBrokerErrors(t *testing.T, kafka *localkafka.Cluster) {
	const last = 5
	if !t.Failed() {
		return
	}
	for id := range kafka.Addresses() {
		log, err := os.ReadFile(kafka.LogFile(id))
		must(t, err)
		errors := brokerError.FindAll(log, -1)
		for _, text := range errors[max(len(errors)-last, 0):] {
			t.Logf("broker %d: %.1000s", id, text)
		}
	}
}
