//go:build unix

package main

import (
	"encoding/binary"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	partitions  = 6
	keys        = 1000
	filterEvery = 50
	deleteEvery = 500
	letterEvery = 10_000
	// firstMillis is the timestamp of each partition's first record.
	firstMillis = 1_700_000_000_000
)

const (
	oldValueSchema = `{"type":"record","name":"Order","fields":[{"name":"quantity","type":"int"},{"name":"customer","type":"string"}]}`
	newValueSchema = `{"type":"record","name":"Order","fields":[{"name":"customer","type":"long"},{"name":"item_count","type":"long"}]}`
	oldKeySchema   = `{"type":"record","name":"OrderKey","fields":[{"name":"id","type":"string"}]}`
	newKeySchema   = `{"type":"record","name":"OrderKey","fields":[{"name":"id","type":"long"}]}`
)

// position is a source record's partition and offset. All else about the record is computed from it.
type position struct {
	partition int32
	offset    int64
}

// fate is what the plan makes of a record.
type fate int

const (
	copied fate = iota
	deleted
	filtered
	// failed records become dead letters, and the mended plan copies them with customer 0.
	failed
)

// schemaIDs are the registry's.
type schemaIDs struct {
	oldValue, newValue, oldKey, newKey int
}

// recipe computes source records, and what they must become. It writes Avro by hand, so it shares no code with migrate.
// Avro's int and long are Go's signed varint.
type recipe struct {
	seed         uint64
	newKeys      bool
	perPartition int64
	ids          schemaIDs

	sourceKeys, targetKeys [keys][]byte
	// keyPartitions are where a Java producer sends each target key.
	keyPartitions [keys]int32
}

func newRecipe(s settings, ids schemaIDs) *recipe {
	r := &recipe{seed: s.seed, newKeys: s.newKeys, perPartition: (s.records + partitions - 1) / partitions, ids: ids}
	murmur2 := kgo.StickyKeyPartitioner(nil).ForTopic(targetTopic)
	for n := range keys {
		r.sourceKeys[n] = []byte(strconv.Itoa(n))
		r.targetKeys[n] = r.sourceKeys[n]
		if s.newKeys {
			r.sourceKeys[n] = appendAvroString(appendFrame(nil, ids.oldKey), r.sourceKeys[n])
			r.targetKeys[n] = binary.AppendVarint(appendFrame(nil, ids.newKey), int64(n))
			r.keyPartitions[n] = int32(murmur2.Partition(&kgo.Record{Key: r.targetKeys[n]}, partitions))
		}
	}
	return r
}

func (r *recipe) fate(at position) fate {
	if at.offset%filterEvery == 0 {
		return filtered
	}
	switch random := mix(mix(r.seed+uint64(at.partition)) + uint64(at.offset)); {
	case random%letterEvery == 0:
		return failed
	case random%deleteEvery == 1:
		return deleted
	}
	return copied
}

// mix is the finalizer of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Neighbours share a key and a timestamp, so that the topics compress well.
func (at position) key() int64      { return (at.offset/4 + int64(at.partition)) % keys }
func (at position) millis() int64   { return firstMillis + at.offset/64 }
func (at position) quantity() int64 { return 1 + int64(at.partition) }

func (r *recipe) targetPartition(at position) int32 {
	if r.newKeys {
		return r.keyPartitions[at.key()]
	}
	return at.partition
}

// appendSourceValue returns nil for a tombstone.
func (r *recipe) appendSourceValue(b []byte, at position) []byte {
	var digits [20]byte
	customer := strconv.AppendInt(digits[:0], at.offset, 10)
	quantity := at.quantity()
	switch r.fate(at) {
	case deleted:
		return nil
	case filtered:
		quantity = 0
	case failed:
		customer = []byte("n/a")
	}
	b = appendFrame(b, r.ids.oldValue)
	b = binary.AppendVarint(b, quantity)
	return appendAvroString(b, customer)
}

// appendTargetValue returns nil for a tombstone.
func (r *recipe) appendTargetValue(b []byte, at position) []byte {
	customer := at.offset
	switch r.fate(at) {
	case deleted:
		return nil
	case failed:
		customer = 0
	}
	b = appendFrame(b, r.ids.newValue)
	b = binary.AppendVarint(b, customer)
	return binary.AppendVarint(b, at.quantity())
}

func appendFrame(b []byte, schemaID int) []byte {
	return binary.BigEndian.AppendUint32(append(b, 0), uint32(schemaID))
}

func appendAvroString(b, text []byte) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

// totals counts the source's records by their fate.
func (r *recipe) totals() (count [failed + 1]int64) {
	for partition := range int32(partitions) {
		for offset := range r.perPartition {
			count[r.fate(position{partition, offset})]++
		}
	}
	return count
}
