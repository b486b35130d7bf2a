//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// requireExactCopy works out from the source, with hamba, every byte that the target and the dead letters must hold.
func (j *liveJob) requireExactCopy() {
	j.t.Helper()
	originals, schemaID := j.committed(j.source), j.targetSchemaID()
	var copies, letters []string
	for _, r := range originals {
		switch value, filtered, failed := j.migrated(r.Value, schemaID); {
		case failed:
			letters = append(letters, describeRecord(r.Partition, r.Offset, r, r.Value, r.Headers))
		case !filtered:
			copies = append(copies, describeRecord(r.Partition, r.Offset, r, value, r.Headers))
		}
	}
	if len(copies) == 0 || len(letters) == 0 {
		j.t.Fatalf("the source's %d records make %d copies and %d dead letters, which shows too little", len(originals), len(copies), len(letters))
	}
	j.requireRecords(j.committed(j.target), "migrate.source", stampPattern, copies)
	j.requireRecords(j.committed(j.target+".dlq"), "migrate.error", `"partition":(\d+),"offset":(\d+),"field":"customer"`, letters)

	counts := fmt.Sprintf(`"copied":%d,"filtered":%d,"dead_lettered":%d`, len(copies), len(originals)-len(copies)-len(letters), len(letters))
	status := j.run(0, "status", j.plan, "--format", "json")
	if !strings.Contains(strings.Join(strings.Fields(status.stdout.String()), ""), counts) {
		j.t.Errorf("the job's counts are not %s: %s", counts, status)
	}
	j.run(0, "verify", j.plan) // must raise no false alarm over what faults leave behind
	j.t.Log(counts)
}

const stampPattern = `^1:[0-9a-f]{8}:(\d+):(\d+)$`

func (j *liveJob) targetSchemaID() int {
	schema, err := j.schemas.SchemaByVersion(j.t.Context(), j.target+"-value", -1)
	must(j.t, err)
	return schema.ID
}

func (j *liveJob) decode(value []byte) (order oldOrder) {
	must(j.t, avro.Unmarshal(oldOrderSchema, value[framePrefix:], &order))
	return order
}

func (j *liveJob) migrated(value []byte, schemaID int) (_ []byte, filtered, failed bool) {
	if value == nil {
		return nil, false, false
	}
	order := j.decode(value)
	if order.Quantity == 0 {
		return nil, true, false
	}
	customer, err := strconv.ParseInt(order.Customer, 10, 64)
	if err != nil {
		return nil, false, true
	}
	value, err = frame(schemaID, newOrderSchema, newOrder{Customer: customer, ItemCount: int64(order.Quantity)})
	must(j.t, err)
	return value, false, false
}

// requireRecords compares a topic's records with a list in the source's order. The last header of each names its origin.
func (j *liveJob) requireRecords(records []*kgo.Record, header, originPattern string, want []string) {
	j.t.Helper()
	origin := regexp.MustCompile(originPattern)
	var byPartition [livePartitions][]string
	for _, r := range records {
		last := r.Headers[len(r.Headers)-1]
		match := origin.FindStringSubmatch(string(last.Value))
		if last.Key != header || match == nil || r.Topic == j.target && match[1] != fmt.Sprint(r.Partition) {
			j.t.Fatalf("%s partition %d offset %d ends with the header %s=%s", r.Topic, r.Partition, r.Offset, last.Key, last.Value)
		}
		partition, err := strconv.Atoi(match[1])
		must(j.t, err)
		byPartition[partition] = append(byPartition[partition], describeRecord(match[1], match[2], r, r.Value, r.Headers[:len(r.Headers)-1]))
	}
	got := slices.Concat(byPartition[:]...)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			j.logSourceAround(got[i])
			j.t.Fatalf("%s: record %d of %d is\n%s, want\n%s", records[0].Topic, i, len(got), got[i], want[i])
		}
	}
	if len(got) != len(want) {
		j.t.Fatalf("%d records have the header %s, want %d", len(got), header, len(want))
	}
}

// logSourceAround shows the transactions near a record, since the broker's data is gone when a test has failed.
func (j *liveJob) logSourceAround(described string) {
	const reach = 60
	var partition int32
	var offset int64
	_, err := fmt.Sscanf(described, "%d/%d", &partition, &offset)
	must(j.t, err)
	from := map[string]map[int32]kgo.Offset{j.source: {partition: kgo.NewOffset().At(max(offset-reach, 0))}}
	ctx, cancel := context.WithTimeout(j.t.Context(), patience)
	defer cancel()
	j.logAborted(ctx, partition, max(offset-reach, 0))
	for r := range j.NewClient(kgo.ConsumePartitions(from), kgo.KeepControlRecords()).PollRecords(ctx, 2*reach).RecordsAll() {
		if r.Attrs.IsControl() {
			j.t.Logf("%d: marker %x at %s, producer %d epoch %d", r.Offset, r.Key, r.Timestamp.Format(time.StampMilli), r.ProducerID, r.ProducerEpoch)
		} else {
			j.t.Logf("%d: record, producer %d epoch %d, leader epoch %d", r.Offset, r.ProducerID, r.ProducerEpoch, r.LeaderEpoch)
		}
	}
}

// logAborted shows the broker's index of aborted transactions, which read_committed consumers go by.
func (j *liveJob) logAborted(ctx context.Context, partition int32, from int64) {
	topics, err := j.Admin.ListTopics(ctx, j.source)
	must(j.t, err)
	p := kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.FetchOffset, p.PartitionMaxBytes = partition, from, 16<<10
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = 1
	request.Topics = []kmsg.FetchRequestTopic{{Topic: j.source, TopicID: topics[j.source].ID, Partitions: []kmsg.FetchRequestTopicPartition{p}}}
	answer, err := request.RequestWith(ctx, j.NewClient().Broker(int(topics[j.source].Partitions[partition].Leader)))
	must(j.t, err)
	for _, aborted := range answer.Topics[0].Partitions[0].AbortedTransactions {
		j.t.Logf("the broker lists an aborted transaction of producer %d from offset %d", aborted.ProducerID, aborted.FirstOffset)
	}
}

func describeRecord(partition, offset any, r *kgo.Record, value []byte, headers []kgo.RecordHeader) string {
	return fmt.Sprintf("%v/%v at %d: %#v = %#v, %#v", partition, offset, r.Timestamp.UnixMilli(), r.Key, value, headers)
}
