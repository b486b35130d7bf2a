package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
)

// decodeEvery is how sparsely values are decoded. It is prime, so that every partition has its share.
const decodeEvery = 101

// check reads a copy back. Each key must be there once, and the values that are decoded must be what want says.
func (r *rig) check(ctx context.Context, s *source, target string, want func(int) map[string]any) error {
	ends, err := r.admin.ListEndOffsets(ctx, target)
	if err != nil {
		return err
	}
	left := map[int32]int64{}
	for partition, end := range ends[target] {
		if end.Offset > 0 {
			left[partition] = end.Offset
		}
	}
	reader, err := r.reader(target, kgo.KeepControlRecords())
	if err != nil {
		return err
	}
	defer reader.Close()
	c := checker{registry: r.registryURL(), want: want, seen: make([]bool, s.records), comparers: map[uint32]comparer{}}
	for len(left) > 0 {
		fetches := reader.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for record := range fetches.RecordsAll() {
			if record.Offset+1 >= left[record.Partition] {
				delete(left, record.Partition)
			}
			if err := c.add(ctx, record); err != nil {
				return fmt.Errorf("%s partition %d offset %d: %w", target, record.Partition, record.Offset, err)
			}
		}
	}
	if c.count != s.records {
		return fmt.Errorf("%s has %d records of %d", target, c.count, s.records)
	}
	return nil
}

type checker struct {
	registry  string
	want      func(int) map[string]any
	comparers map[uint32]comparer
	seen      []bool
	count     int
}

func (c *checker) add(ctx context.Context, record *kgo.Record) error {
	if record.Attrs.IsControl() {
		return nil
	}
	n, err := strconv.Atoi(strings.TrimPrefix(string(record.Key), "ORD-"))
	if err != nil || n < 0 || n >= len(c.seen) || c.seen[n] {
		return fmt.Errorf("the key %q is repeated, or not the source's", record.Key)
	}
	c.seen[n] = true
	c.count++
	if c.want == nil || n%decodeEvery != 0 {
		return nil
	}
	if len(record.Value) < 5 {
		return fmt.Errorf("the value %x has no schema id", record.Value)
	}
	compare, err := c.comparer(ctx, binary.BigEndian.Uint32(record.Value[1:]))
	if err != nil {
		return err
	}
	return compare(record.Value[5:], c.want(n))
}

// comparer decodes by the schema that the registry holds, as a consumer would.
func (c *checker) comparer(ctx context.Context, id uint32) (comparer, error) {
	if c.comparers[id] != nil {
		return c.comparers[id], nil
	}
	client, err := sr.NewClient(sr.URLs(c.registry))
	if err != nil {
		return nil, err
	}
	found, err := client.SchemaByID(ctx, int(id))
	if err != nil {
		return nil, err
	}
	c.comparers[id], err = newComparer(ctx, found.Schema, found.Type == sr.TypeProtobuf)
	return c.comparers[id], err
}
