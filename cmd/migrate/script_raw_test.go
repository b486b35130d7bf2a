package main

import (
	"encoding/hex"
	"hash/crc32"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// write produces a file's lines with no schema. A line is a key, a space and a value. Each of
// those is null, hex after 0x, or else text in which {n} stands for the number of the record.
// The options are a partitioner with the topic's partition count, such as crc32=6, and a number
// of times to repeat the file, such as times=100. With no partitioner, all goes to partition 0.
func (c *scriptCluster) write(args []string) {
	place := func([]byte) int { return 0 }
	times := 1
	for _, option := range args[2:] {
		name, text, _ := strings.Cut(option, "=")
		if n := int(c.number(text)); name == "times" {
			times = n
		} else {
			place = c.partitioner(name, n)
		}
	}
	var records []*kgo.Record
	for range times {
		for line := range strings.Lines(c.ReadFile(args[1])) {
			line = strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "{n}", strconv.Itoa(len(records)))
			key, value, _ := strings.Cut(line, " ")
			r := &kgo.Record{Topic: args[0], Key: c.raw(key), Value: c.raw(value)}
			r.Partition = int32(place(r.Key))
			records = append(records, r)
		}
	}
	c.kafka.Produce(records...)
}

func (c *scriptCluster) raw(text string) []byte {
	if text == "null" {
		return nil
	}
	digits, isHex := strings.CutPrefix(text, "0x")
	if !isHex {
		return []byte(text)
	}
	data, err := hex.AppendDecode([]byte{}, []byte(digits))
	c.Check(err)
	return data
}

// partitioner places keys with none of the product's code.
func (c *scriptCluster) partitioner(name string, partitions int) func(key []byte) int {
	switch name {
	case "murmur2":
		java := kgo.StickyKeyPartitioner(nil).ForTopic("")
		return func(key []byte) int { return java.Partition(&kgo.Record{Key: key}, partitions) }
	case "crc32":
		return func(key []byte) int { return int(crc32.ChecksumIEEE(key) % uint32(partitions)) }
	case "fnv1a":
		sarama := kgo.SaramaCompatHasher(func(key []byte) uint32 {
			hash := fnv.New32a()
			hash.Write(key)
			return hash.Sum32()
		})
		return func(key []byte) int { return sarama(key, partitions) }
	case "round-robin":
		next := 0
		return func([]byte) int {
			next++
			return next % partitions
		}
	}
	c.Fatalf("there is no partitioner %s", name)
	return nil
}
