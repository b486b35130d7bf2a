//go:build unix

package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"
)

// patience is how long any one step may take on a loaded machine.
const patience = 5 * time.Minute

// await asks until a condition holds. One question may not take long, as its broker may be frozen.
func await(ctx context.Context, what string, holds func(context.Context) bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("gave up after %s of waiting until %s", patience, what))
	defer cancel()
	for ctx.Err() == nil {
		question, cancel := context.WithTimeout(ctx, 3*time.Second)
		held := holds(question)
		cancel()
		if held {
			return nil
		}
		sleep(ctx, 50*time.Millisecond)
	}
	return context.Cause(ctx)
}

// endOffsets waits until a topic has all its leaders and no open transaction.
func (r *rig) endOffsets(ctx context.Context, topic string, count int) ([]int64, error) {
	offsets := make([]int64, count)
	return offsets, await(ctx, topic+" has leaders and no open transaction", func(ctx context.Context) bool {
		ends, endsErr := r.admin.ListEndOffsets(ctx, topic)
		stable, stableErr := r.admin.ListCommittedOffsets(ctx, topic)
		if cmp.Or(endsErr, stableErr, ends.Error(), stable.Error()) != nil || len(ends[topic]) != count {
			return false
		}
		for partition, end := range ends[topic] {
			if stable[topic][partition].Offset != end.Offset {
				return false
			}
			offsets[partition] = end.Offset
		}
		return true
	})
}

// awaitReplicas returns when the cluster can afford to lose a broker again.
func (r *rig) awaitReplicas(ctx context.Context) error {
	return await(ctx, "all replicas are in sync", func(ctx context.Context) bool {
		topics, err := r.admin.ListTopicsWithInternal(ctx)
		if cmp.Or(err, topics.Error()) != nil {
			return false
		}
		for _, topic := range topics {
			for _, partition := range topic.Partitions {
				if len(partition.ISR) < brokers {
					return false
				}
			}
		}
		return len(topics) > 0
	})
}

// progress follows the target's end offsets. Markers and repeats count too, which is close enough for pacing.
type progress struct {
	rig  *rig
	ends [partitions]int64
}

// await takes a share of all records, from 0 to 1.
func (p *progress) await(ctx context.Context, share float64) error {
	// A little less than the share of the source's records that reach the target.
	const reaching = 1 - 1.5/filterEvery
	goal := int64(share * reaching * float64(p.rig.records))
	for p.sum() < goal {
		before := p.sum()
		err := await(ctx, "the target grows", func(ctx context.Context) bool {
			listed, _ := p.rig.admin.ListEndOffsets(ctx, targetTopic) // the brokers that are up still answer
			for partition, end := range listed[targetTopic] {
				if end.Err == nil && partition >= 0 {
					p.ends[partition] = max(p.ends[partition], end.Offset)
				}
			}
			return p.sum() > before
		})
		if err != nil {
			return err
		}
		if p.sum() < goal {
			sleep(ctx, 50*time.Millisecond)
		}
	}
	return nil
}

func (p *progress) sum() (sum int64) {
	for _, end := range p.ends {
		sum += end
	}
	return sum
}

// diskUse is the size of the brokers' logs of records. Their indexes are sparse files, whose size says little.
func (r *rig) diskUse() (bytes int64) {
	_ = filepath.WalkDir(r.kafka.Dir(), func(path string, entry fs.DirEntry, err error) error { // files come and go
		if err == nil && filepath.Ext(path) == ".log" {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}
