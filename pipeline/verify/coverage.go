package verify

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/kafka"
)

// coverage is what a round leaves to the next, so that that one reads only the tails and finds what a whole comparison would.
type coverage struct {
	sources []sourceCoverage
	targets []targetCoverage
}

func newCoverage(v *job.View) *coverage {
	c := &coverage{sources: make([]sourceCoverage, v.Source.Partitions), targets: make([]targetCoverage, v.Target.Partitions)}
	for p := range c.sources {
		c.sources[p] = sourceCoverage{seen: roaring64.New(), seenReplays: roaring64.New()}
	}
	for p := range c.targets {
		c.targets[p].deferred = roaring64.New()
	}
	return c
}

// sourceCoverage is about a source partition, up to a position.
type sourceCoverage struct {
	position int64
	// seen holds the offsets that have a copy, and seenReplays those that have a replayed one.
	seen, seenReplays *roaring64.Bitmap
	// copies counts the offsets that have a copy.
	copies int64
	// uncopied counts the records that the job must have filtered or made dead letters.
	uncopied int64
	// miscounted says that a fault has been reported that the job's counts would show again.
	miscounted bool
}

func (c sourceCoverage) clone() sourceCoverage {
	c.seen = c.seen.Clone()
	c.seenReplays = c.seenReplays.Clone()
	return c
}

// targetCoverage is about a target partition, up to an end.
type targetCoverage struct {
	end int64
	// Two kinds of record below the end are left to the next round: copies from beyond
	// the job's positions, whose offsets are in deferred, and those of open transactions.
	deferred *roaring64.Bitmap
	open     []kafka.OpenTransaction
	// nextStamps holds, by source partition, one past the highest source offset of a copy.
	nextStamps []int64
	// lastCopy is the offset of the job's last committed record.
	lastCopy int64
	trimmed  bool
	ages     ages
}

// has reports whether a record has been accounted for.
func (c *targetCoverage) has(r *kgo.Record) bool {
	if r.Offset >= c.end || c.deferred.Contains(uint64(r.Offset)) {
		return false
	}
	return !slices.ContainsFunc(c.open, func(t kafka.OpenTransaction) bool { return t.Producer == r.ProducerID && t.Offset <= r.Offset })
}

// sourceResume is where this round begins to read a source partition.
func (v *verifier) sourceResume(partition int32) int64 {
	return max(v.covered.sources[partition].position, v.Partitions[partition].Start)
}

// targetResume is where this round begins to read a target partition.
func (v *verifier) targetResume(partition int32) int64 {
	c := &v.covered.targets[partition]
	from := c.end
	if !c.deferred.IsEmpty() {
		from = int64(c.deferred.Minimum())
	}
	for _, t := range c.open {
		from = min(from, t.Offset)
	}
	return max(from, v.targetFrom(partition))
}

// sameJob reports whether records that an earlier round has judged would be judged by the same rules now.
func (v *verifier) sameJob(last *verifier) bool {
	return v.Job.Revision == last.Job.Revision && v.Resolved == last.Resolved &&
		(v.Partner == nil) == (last.Partner == nil) && (v.Finish == nil) == (last.Finish == nil) &&
		v.Source.Partitions == last.Source.Partitions && v.Target.Partitions == last.Target.Partitions &&
		v.Target.Configs.Compacted() == last.Target.Configs.Compacted()
}

// extends reports whether this round can go on from the last, which may be nil. It cannot
// if the target has since lost copies that its retention should have kept.
func (v *verifier) extends(last *verifier) (bool, error) {
	if last == nil || !v.sameJob(last) {
		return false, nil
	}
	for p, c := range last.reached.targets {
		if v.Target.Ends[p] < c.end {
			return false, nil
		}
		if v.Target.Starts[p] == last.Target.Starts[p] {
			continue
		}
		if timestamp, ok := c.ages.newestBelow(v.Target.Starts[p]); ok {
			if expired, err := v.retention[p].removes(timestamp); !expired || err != nil {
				return false, err
			}
		}
	}
	return true, nil
}
