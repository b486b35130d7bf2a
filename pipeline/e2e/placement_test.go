//go:build e2e

package e2e

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/kgo"
)

// placement is how a live job finds a record's target partition.
type placement string

const (
	// keptPartitions copies keys as they are, from partition N to partition N.
	keptPartitions placement = "kept partitions"
	// newKeys converts the keys, so each source partition feeds every target partition, and all workers write to each.
	newKeys placement = "new keys"
)

// bothPlacements runs a test for each, side by side.
func bothPlacements(t *testing.T, test func(*testing.T, placement)) {
	for _, p := range []placement{keptPartitions, newKeys} {
		t.Run(string(p), func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

const (
	oldKeyText = `{"type":"record","name":"OrderKey","fields":[{"name":"id","type":"string"}]}`
	newKeyText = `{"type":"record","name":"OrderKey","fields":[{"name":"id","type":"long"}]}`
	keySection = "key: {from: [old-key.avsc], to: new-key.avsc, steps: [{cast: id}]}\n"
)

var oldKeySchema, newKeySchema = avro.MustParse(oldKeyText), avro.MustParse(newKeyText)

type key[T any] struct {
	ID T `avro:"id"`
}

// key returns the nth key of the source.
func (j *liveJob) key(n int) []byte {
	if j.placement == keptPartitions {
		return fmt.Appendf(nil, "k%d", n)
	}
	framed, err := frame(j.keySchemaID, oldKeySchema, key[string]{ID: strconv.Itoa(n)})
	if err != nil {
		j.t.Error(err) // the traffic's goroutine may not end the test
	}
	return framed
}

// placer returns a function that gives the key and the partition of a source record's copy.
func (j *liveJob) placer() func(*kgo.Record) ([]byte, int32) {
	if j.placement == keptPartitions {
		return func(r *kgo.Record) ([]byte, int32) { return r.Key, r.Partition }
	}
	schemaID := j.latestSchemaID(j.target + "-key")
	asJavaDoes := kgo.StickyKeyPartitioner(nil).ForTopic(j.target)
	return func(r *kgo.Record) ([]byte, int32) {
		var old key[string]
		must(j.t, avro.Unmarshal(oldKeySchema, r.Key[framePrefix:], &old))
		id, err := strconv.ParseInt(old.ID, 10, 64)
		must(j.t, err)
		framed, err := frame(schemaID, newKeySchema, key[int64]{ID: id})
		must(j.t, err)
		return framed, int32(asJavaDoes.Partition(&kgo.Record{Key: framed}, livePartitions))
	}
}
