package state

import (
	"slices"
	"time"
)

// RateWindow is about how far back a Partition's Rate looks.
const RateWindow = 10 * time.Second

// Partition is the progress of one source partition. Its owner writes it with
// every commit that moves it, and about once a minute while it is idle.
type Partition struct {
	// Revision counts the writes, so that the later of two entries can be told.
	Revision   int64 `json:"revision"`
	Generation int   `json:"generation"`
	Partition  int32 `json:"partition"`

	// Every committed record from Start up to, but not including, Position is
	// in the Counts or in a Lost range. Position moves past transaction markers
	// too, so a drained partition has its end offset here.
	Start    int64 `json:"start"`
	Position int64 `json:"position"`
	Counts

	// Plans says which plan copied which range, oldest first. See PlanAt.
	Plans []PlanStart `json:"plans"`
	// Lost holds the losses that an operator accepted.
	Lost []Loss `json:"lost,omitempty"`

	Owner       string    `json:"owner"` // the worker that wrote this; it may have stopped since
	CommittedAt time.Time `json:"committed_at"`
	// Rate is in offsets a second, over the owner's last seconds before CommittedAt.
	Rate float64 `json:"rate"`
	// CaughtUpAt is the latest time of which it is known that all that the
	// partition held then has been read, or else the time when reading began.
	// Tombstones not yet read last until this time plus delete.retention.ms.
	CaughtUpAt time.Time `json:"caught_up_at"`
	// LastRecordAt is when a record was last read that the partner did not write, or zero.
	LastRecordAt time.Time `json:"last_record_at,omitzero"`
	// LastTimestamp is that of the last record read, or zero.
	LastTimestamp time.Time `json:"last_timestamp,omitzero"`
}

// Counts are of source records. A filtered record that became a tombstone, on
// a compacted target, counts as copied. A replay changes none of them.
type Counts struct {
	Copied       int64 `json:"copied"`
	Filtered     int64 `json:"filtered"`
	DeadLettered int64 `json:"dead_lettered"`
	// Echoes are the copies that the partner of a pair wrote, which are not copied back.
	Echoes int64 `json:"echoes,omitempty"`
}

// Plus returns the sum of two counts.
func (c Counts) Plus(o Counts) Counts {
	return Counts{c.Copied + o.Copied, c.Filtered + o.Filtered, c.DeadLettered + o.DeadLettered, c.Echoes + o.Echoes}
}

// Minus returns the difference of two counts.
func (c Counts) Minus(o Counts) Counts {
	return c.Plus(Counts{-o.Copied, -o.Filtered, -o.DeadLettered, -o.Echoes})
}

// PlanStart says that a plan copied the offsets from From up to the next PlanStart.
type PlanStart struct {
	Hash string `json:"hash"`
	From int64  `json:"from"`
	// Engine is the version of the transform that ran it. It is 0 for the first, which made some values otherwise.
	Engine int `json:"engine,omitempty"`
}

// Engine is the version of this binary's transform.
const Engine = 2

// PlanAt returns the plan that handled an offset below Position, or the zero PlanStart for an offset below Start.
func (p *Partition) PlanAt(offset int64) PlanStart {
	for _, start := range slices.Backward(p.Plans) {
		if start.From <= offset {
			return start
		}
	}
	return PlanStart{}
}

// LossKind is what a range may have lost.
type LossKind string

// The kinds.
const (
	// LostRecords means that the range was deleted before the job read it.
	LostRecords LossKind = "records"
	// LostDeletes means that compaction may have removed tombstones from the
	// range before the job read it. Its other records were copied.
	LostDeletes LossKind = "deletes"
)

// Loss is a range of source offsets, from From up to, but not including, To.
type Loss struct {
	Kind       LossKind  `json:"kind"`
	From       int64     `json:"from"`
	To         int64     `json:"to"`
	AcceptedAt time.Time `json:"accepted_at"`
}
