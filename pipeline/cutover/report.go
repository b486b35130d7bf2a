package cutover

import (
	"time"

	"github.com/migrate/migrate/pipeline/verify"
	"github.com/migrate/migrate/transform/finding"
)

// Report answers "is it safe to switch?".
type Report struct {
	Job    string `json:"job"`
	Source string `json:"source"`
	Target string `json:"target"`
	// OK says that every required check has passed, and no group is refused.
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
	// Readers are the groups, other than the job's, that have offsets or members on the source.
	Readers []Reader `json:"readers"`
	// Moves has one entry for each group that was named.
	Moves []Move `json:"groups"`
	// Verification is the comparison of the topics. It is nil unless the finish was asked for, of a job that was not finished.
	Verification *verify.Report `json:"verification"`
	// FinishedAt is nil until the job is finished.
	FinishedAt *time.Time `json:"finished_at"`
	// Repeats counts the aborted records in the target, which a read_uncommitted consumer sees twice.
	Repeats int64 `json:"repeats"`
	// Changed says that this call wrote something.
	Changed  bool     `json:"changed"`
	Warnings []string `json:"warnings"`
}

// Check is one line of the checklist.
type Check struct {
	Rule   string `json:"rule"` // a stable, readable id
	Passed bool   `json:"passed"`
	// Required is false for a check that does not bear on what was asked.
	Required bool   `json:"required"`
	Message  string `json:"message"`
	Remedy   string `json:"remedy,omitempty"`
}

// Reader is a consumer group of the source.
type Reader struct {
	Group string `json:"group"`
	// Members counts its live members, and Active says that one of them reads the source.
	Members int  `json:"members"`
	Active  bool `json:"active"`
	// Lag counts the source offsets that it has not read.
	Lag int64 `json:"lag"`
	// Moved says that it has offsets on the target, and no member on the source.
	Moved bool `json:"moved"`
}

// Status is what becomes of a group.
type Status string

// The statuses.
const (
	Ready        Status = "ready" // it can be moved
	Moved        Status = "moved" // by this call
	AlreadyMoved Status = "already_moved"
	Refused      Status = "refused"
)

// Move is the way of one group from the source to the target.
type Move struct {
	Group  string `json:"group"`
	Status Status `json:"status"`
	// Exact says that the offsets mark the very place where the group stands in
	// the source. They do not if records change partitions or the target is shared.
	Exact bool `json:"exact"`
	// Repeats counts the copies at or after the offsets whose source records the group has read.
	Repeats int64 `json:"repeats"`
	// From holds the group's offsets by source partition, and To those by target partition.
	From     []SourceOffset    `json:"from"`
	To       []TargetOffset    `json:"to"`
	Problems []finding.Finding `json:"problems"`
}

// SourceOffset is where a group stands in a source partition.
type SourceOffset struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
	// Committed is false if the group has no offset here. It is then taken to have read nothing.
	Committed bool `json:"committed"`
}

// TargetOffset is where a group goes on in a target partition.
type TargetOffset struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
	// Current is the offset that the group had here before this call, or nil. It is never lowered.
	Current *int64 `json:"current"`
}

// Kept reports whether the group is at or past the offset already.
func (o TargetOffset) Kept() bool { return o.Current != nil && *o.Current >= o.Offset }
