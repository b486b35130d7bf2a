// Package state keeps what a job knows about itself, in a compacted topic of
// one partition. The topic is the authority on progress: the consumer group's
// offsets are only a copy, for the tools that watch lag.
//
// Read it with Load. To write, encode an Entry with Record and produce it in
// the transaction whose effects it describes.
package state

import (
	"time"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/stamp"
)

// Group names a job's consumer group. It is also the prefix of its state topic
// and of its transactional ids, so that one prefixed ACL covers each.
func Group(job string) string { return "migrate." + job }

// TransactionalID names the producer of a job's worker.
func TransactionalID(job, worker string) string { return Group(job) + ".worker." + worker }

// ReplayID names the one producer that resolves a job's dead letters.
func ReplayID(job string) string { return Group(job) + ".replay" }

// Topic names a job's state topic.
func Topic(job string) string { return Group(job) + ".state" }

// Job is written before the first record is copied, and again when the plan
// changes or the job starts over.
type Job struct {
	// Revision counts the writes, so that a writer can tell that it lost a race.
	Revision int64 `json:"revision"`
	// Generation counts the times that the job started over because a topic was
	// re-created. Entries of other generations are left out of a Snapshot.
	Generation int `json:"generation"`
	// ID is in the stamps and dead letters of this generation.
	ID       stamp.JobID `json:"id"`
	PlanHash string      `json:"plan_hash"`
	Source   Identity    `json:"source"`
	Target   Identity    `json:"target"`
	// TargetStarts holds, by partition, the target's end offsets when this
	// generation began. Nothing below them is its work. A missing one is 0.
	TargetStarts []int64 `json:"target_starts"`
	// Routing is nil if partition N goes to partition N.
	Routing   *Routing  `json:"routing,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// RevisionOrZero is 0 for the nil Job of a job that has never run.
func (j *Job) RevisionOrZero() int64 {
	if j == nil {
		return 0
	}
	return j.Revision
}

// Identity tells a topic from a later one of the same name.
type Identity struct {
	Topic string `json:"topic"`
	// ID is Kafka's topic id, or empty if the cluster has none.
	ID string `json:"id"`
	// Partitions is the count when the generation began.
	Partitions int32 `json:"partitions"`
}

// Is reports whether a topic, which may be nil, is the one that the job knows.
func (i Identity) Is(t *topic.Info) bool {
	return t != nil && (t.ID == i.ID || t.ID == "" || i.ID == "") && t.Partitions >= i.Partitions
}

// Routing says how records are placed by their keys.
type Routing struct {
	Partitioner string `json:"partitioner"` // "murmur2" or "crc32"
	Partitions  int32  `json:"partitions"`  // of the target
	// KeySchemas holds the fingerprints of the schemas that keys are written with, and none if
	// they are copied. A key's bytes name its schema, so under another it is another key.
	KeySchemas []string `json:"key_schemas,omitempty"`
}

// Finish is written by `cutover --finish`. From then on workers copy nothing.
//
// A worker checks for it after writing its progress and before committing. So
// a Load with Options.Settled that starts after a Finish was written sees the
// final positions. If one is past SourceEnds, a record arrived and was copied
// in between, and the Finish must be written again.
type Finish struct {
	Generation int `json:"generation"`
	// SourceEnds and TargetEnds hold end offsets by partition. A missing one is 0.
	SourceEnds []int64   `json:"source_ends"`
	TargetEnds []int64   `json:"target_ends"`
	At         time.Time `json:"at"`
}

// Outcome is what became of a dead letter.
type Outcome string

// The outcomes.
const (
	// Replayed means that its copy is in the target, with stamp.ReplayHeader.
	Replayed Outcome = "replayed"
	// Superseded means that its key has a later record, so nothing was written.
	Superseded Outcome = "superseded"
	// Filtered means that the mended plan filters it, so nothing was written.
	Filtered Outcome = "filtered"
	// Accepted means that an operator gave it up, so nothing was written.
	Accepted Outcome = "accepted"
)

// Position is the place of a record in the source.
type Position struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

// Resolution marks a dead letter as dealt with. Write it once, in the
// transaction that writes the copy.
type Resolution struct {
	Generation int       `json:"generation"`
	Source     Position  `json:"source"`
	Outcome    Outcome   `json:"outcome"`
	PlanHash   string    `json:"plan_hash"` // of the plan that replayed it; empty if it was accepted
	At         time.Time `json:"at"`
}

// Claim says which process holds a worker's name. Kafka gives the same error to
// a worker that was replaced and to one whose transaction timed out; the first
// must exit and the second go on, and this is how they tell.
type Claim struct {
	Worker  string    `json:"worker"`
	Process string    `json:"process"` // random
	At      time.Time `json:"at"`
}

// Snapshot is the committed state of a job.
type Snapshot struct {
	// Job is nil if the job has never run. Then all else is empty.
	Job *Job
	// Partitions lacks those that no worker has taken yet.
	Partitions map[int32]Partition
	// Finish is nil until the job is finished.
	Finish *Finish
	// Resolutions is filled only with Options.Resolutions; Resolved always counts them.
	Resolutions map[Position]Resolution
	Resolved    int64
}

// Totals sums the counts of all partitions.
func (s *Snapshot) Totals() Counts {
	var sum Counts
	for _, p := range s.Partitions {
		sum = sum.Plus(p.Counts)
	}
	return sum
}

// OpenDeadLetters counts the dead letters that have no Resolution.
func (s *Snapshot) OpenDeadLetters() int64 { return s.Totals().DeadLettered - s.Resolved }

// OffsetAt returns the offset of a partition from a list such as
// Finish.SourceEnds. A partition that was added later began at 0.
func OffsetAt(offsets []int64, partition int32) int64 {
	if int(partition) < len(offsets) {
		return offsets[partition]
	}
	return 0
}
