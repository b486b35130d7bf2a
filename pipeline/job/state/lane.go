package state

import (
	"slices"
	"time"

	"github.com/migrate/migrate/pipeline/kafka"
)

// Lane is the part of a checkpoint that tells a successor where to look for what came after it.
type Lane struct {
	Generation int    `json:"generation"`
	Name       string `json:"name"`
	// Closed promises that the lane writes nothing before it has committed a checkpoint that is not.
	Closed bool `json:"closed"`
	// Producer is the writer, and Producers holds every producer id that the lane has had.
	Producer  kafka.Producer `json:"producer"`
	Producers []int64        `json:"producers,omitempty"`
	// PlanHash is that of the plan that made the records past the marks.
	PlanHash string `json:"plan_hash,omitempty"`
	// Outputs is by topic.
	Outputs map[string]Output `json:"outputs"`
}

// Output is a topic that a lane writes to.
type Output struct {
	// Marks holds, by partition, an offset below which the checkpoint accounts for all of the lane's records.
	Marks map[int32]int64 `json:"marks"`
	// Repeats counts the lane's aborted records below the marks, and RepeatsAhead those found past them.
	Repeats      int64 `json:"repeats,omitempty"`
	RepeatsAhead int64 `json:"repeats_ahead,omitempty"`
}

// Owns reports whether a producer id is the lane's.
func (l *Lane) Owns(producer int64) bool {
	return slices.Contains(l.Producers, producer)
}

// Pause makes every lane close, so that the job can be changed. The zero Pause ends one.
type Pause struct {
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at,omitzero"`
}
