package route

import (
	"cmp"
	"hash/crc32"
	"hash/fnv"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/plan"
)

// The partitioners.
const (
	Murmur2 = "murmur2" // the Java client's
	CRC32   = "crc32"   // librdkafka's default, consistent_random
	FNV1a   = "fnv1a"   // Sarama's default
)

// NewRouting decides how a new job places its records: by their keys if the keys or the partition count change,
// and otherwise, with nil, N to N. A copied key changes too if it gets another registry's schema id.
func NewRouting(plan *plan.Plan, keyIDsChange bool, sourcePartitions, targetPartitions int32) *state.Routing {
	movesKeys := plan.ChangesKeys() || keyIDsChange && targetPartitions > 1
	if !movesKeys && sourcePartitions == targetPartitions {
		return nil
	}
	routing := &state.Routing{Partitioner: cmp.Or(plan.Target.Partitioner, Murmur2), Partitions: targetPartitions}
	for _, out := range plan.Outputs() {
		switch {
		case out.Key && out.Registered():
			routing.KeySchemas = append(routing.KeySchemas, out.Schema.Fingerprint())
		case out.Key: // without the id in front, the same schema gives other bytes
			routing.KeySchemas = append(routing.KeySchemas, out.Schema.Fingerprint()+"-unframed")
		}
	}
	return routing
}

type placer func(key []byte, sourcePartition int32) int32

// newPlacer places keys as the named client would. Where that client picks a
// partition at random, the source partition picks it, which keeps the order and
// gives the same answer every time.
func newPlacer(routing *state.Routing) placer {
	if routing == nil {
		return func(_ []byte, source int32) int32 { return source }
	}
	count := routing.Partitions
	if routing.Partitioner == CRC32 {
		return func(key []byte, source int32) int32 {
			if len(key) == 0 {
				return source % count
			}
			return int32(crc32.ChecksumIEEE(key) % uint32(count))
		}
	}
	var hasher kgo.PartitionerHasher // nil is Java's
	if routing.Partitioner == FNV1a {
		hasher = kgo.SaramaCompatHasher(fnv1a)
	}
	partitioner := kgo.StickyKeyPartitioner(hasher).ForTopic("")
	record := new(kgo.Record)
	return func(key []byte, source int32) int32 {
		if key == nil {
			return source % count
		}
		record.Key = key
		return int32(partitioner.Partition(record, int(count)))
	}
}

func fnv1a(key []byte) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write(key) // a hash never fails
	return hash.Sum32()
}
