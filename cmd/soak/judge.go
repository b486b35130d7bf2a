//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// report is what the soak reads from the JSON of status and verify. A count that is absent stays -1.
type report struct {
	Repeats             int64 `json:"repeats"`
	RepeatedDeadLetters int64 `json:"repeated_dead_letters"`
	Total               struct {
		Copied       int64 `json:"copied"`
		Filtered     int64 `json:"filtered"`
		DeadLettered int64 `json:"dead_lettered"`
	} `json:"total"`
}

// judge notes each difference as a problem. An error means that it could not look.
func (r *rig) judge(ctx context.Context, result *summary) (err error) {
	log.Print("comparing")
	result.disk = r.diskUse()
	ends, err := r.finalOffsets(ctx)
	if err != nil {
		return err
	}
	result.committed = tally{recipe: r.recipe}
	result.uncommitted = tally{recipe: r.recipe}
	var committedErr, uncommittedErr error
	var consumers sync.WaitGroup
	consumers.Go(func() { committedErr = r.consume(ctx, kgo.ReadCommitted(), ends, &result.committed) })
	consumers.Go(func() { uncommittedErr = r.consume(ctx, kgo.ReadUncommitted(), ends, &result.uncommitted) })
	consumers.Wait()
	if committedErr != nil {
		result.problems = append(result.problems, fmt.Errorf("read_committed: %w", committedErr))
	}
	if uncommittedErr != nil {
		result.problems = append(result.problems, fmt.Errorf("read_uncommitted: %w", uncommittedErr))
	}

	result.fates = r.recipe.totals()
	result.status, err = r.ask(ctx, "status")
	if err != nil {
		result.problems = append(result.problems, err)
	}
	result.compareCounts()
	if r.verify {
		verified, err := r.ask(ctx, "verify")
		if err != nil {
			result.problems = append(result.problems, err)
		}
		result.want("repeats in verify", verified.Repeats, result.uncommitted.targetRepeats())
	}
	return ctx.Err()
}

// finalOffsets returns the ends of the target and of the dead letters.
func (r *rig) finalOffsets(ctx context.Context) (ends map[string][]int64, err error) {
	source, err := r.endOffsets(ctx, sourceTopic, partitions)
	if err != nil {
		return nil, err
	}
	if slices.Min(source) != r.recipe.perPartition || slices.Max(source) != r.recipe.perPartition {
		return nil, fmt.Errorf("the soak wrote %d records to each partition of the source, but they end at %d", r.recipe.perPartition, source)
	}
	ends = map[string][]int64{}
	for topic, count := range map[string]int{targetTopic: partitions, deadLetterTopic: 1} {
		ends[topic], err = r.endOffsets(ctx, topic, count)
		if err != nil {
			return nil, err
		}
	}
	return ends, nil
}

// consume reads both topics to their ends, and stops at the first difference.
func (r *rig) consume(ctx context.Context, isolation kgo.IsolationLevel, ends map[string][]int64, t *tally) error {
	starts := map[string]map[int32]kgo.Offset{}
	unread := 0
	for topic, offsets := range ends {
		starts[topic] = map[int32]kgo.Offset{}
		for partition, end := range offsets {
			if end > 0 {
				starts[topic][int32(partition)] = kgo.NewOffset().AtStart()
				unread++
			}
		}
	}
	// Markers are kept because one is the last thing in each partition.
	client, err := kgo.NewClient(kgo.SeedBrokers(r.kafka.Addresses()...), kgo.ConsumePartitions(starts), kgo.FetchIsolationLevel(isolation),
		kgo.KeepControlRecords(), kgo.FetchMaxPartitionBytes(256<<10), kgo.FetchMaxWait(200*time.Millisecond))
	if err != nil {
		return err
	}
	defer client.Close()

	for unread > 0 {
		poll, cancel := context.WithTimeout(ctx, patience)
		fetches := client.PollFetches(poll)
		cancel()
		if err := fetches.Err(); err != nil {
			return err
		}
		var difference error
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			last := ends[p.Topic][p.Partition] - 1
			for _, record := range p.Records {
				if difference == nil && !record.Attrs.IsControl() {
					difference = t.add(record)
				}
				if record.Offset == last {
					unread--
				}
			}
		})
		if difference != nil {
			return difference
		}
	}
	return t.end()
}

func (r *rig) ask(ctx context.Context, command string) (report, error) {
	answer := report{Repeats: -1, RepeatedDeadLetters: -1}
	stdout, err := r.command(ctx, command, "plan.yaml", "--format", "json")
	if err == nil {
		err = json.Unmarshal(stdout, &answer)
	}
	return answer, err
}
