package cutover

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/finding"
)

const (
	ruleLiveMembers = "live-members"
	remedyStop      = "stop its consumers, let them commit, and try again; one that was killed counts until its session times out"
)

// mover works out the Move of one group.
type mover struct {
	*cutover
	Move
	group group
	// read holds the group's offsets by source partition.
	read []int64
}

func (k *cutover) planMoves(ctx context.Context) error {
	if len(k.options.Groups) == 0 {
		return nil
	}
	// A stream processor's offsets are part of a transaction, which must end first.
	groups, err := k.describeGroups(kadm.RequireStable(ctx), k.options.Groups)
	if err != nil {
		return err
	}
	if err := k.Target.Settle(ctx); err != nil {
		return err
	}
	var letters []roaring64.Bitmap
	if k.OpenDeadLetters() > 0 && !k.options.AcceptDeadLetters {
		if letters, err = k.DeadLetters(ctx); err != nil {
			return err
		}
	}
	for _, g := range groups {
		m := &mover{cutover: k, group: g, Move: Move{Group: g.name, From: []SourceOffset{}, To: []TargetOffset{}, Problems: []finding.Finding{}}}
		if err := m.plan(ctx, letters); err != nil {
			return fmt.Errorf("group %s: %w", g.name, err)
		}
		if len(m.Problems) > 0 {
			m.Status = Refused
		}
		k.report.Moves = append(k.report.Moves, m.Move)
	}
	return nil
}

func (m *mover) refuse(rule, remedy, format string, args ...any) {
	m.Problems = append(m.Problems, finding.New(rule, remedy, format, args...))
}

func (m *mover) plan(ctx context.Context, letters []roaring64.Bitmap) error {
	if !m.readOffsets() {
		return nil
	}
	if err := m.checkReached(ctx); err != nil || len(m.Problems) > 0 {
		return err
	}
	if err := m.locate(ctx); err != nil {
		return err
	}
	if !slices.ContainsFunc(m.To, func(o TargetOffset) bool { return !o.Kept() }) && !slices.Contains(m.group.topics, m.Source.Name) {
		m.Status = AlreadyMoved
		return nil
	}
	m.Status = Ready
	if m.group.members > 0 {
		m.refuse(ruleLiveMembers, remedyStop, "the group has live members: %d", m.group.members)
	}
	m.warnOfGuesses()
	m.checkLosses(letters)
	return errors.Join(m.checkLate(ctx), m.checkRetention(ctx))
}

// readOffsets reports whether the group has a place in the source to start from.
func (m *mover) readOffsets() bool {
	committed := m.group.committed(m.Source.Name)
	switch {
	case m.Group == state.Group(m.Plan.Name):
		m.refuse("own-group", "name a group of your applications", "this is the group of the job's own workers")
		return false
	case len(committed) == 0 && len(m.group.committed(m.Target.Name)) > 0 && !slices.Contains(m.group.topics, m.Source.Name):
		m.Status = AlreadyMoved // so long ago that its source offsets have expired
		return false
	case len(committed) == 0:
		m.refuse("no-offsets", "check its name; a new group needs no cut-over, and can start from the earliest offset of "+m.Target.Name,
			"the group has no committed offsets on %s", m.Source.Name)
		return false
	}
	for p := range m.Source.Partitions {
		offset, ok := committed[p]
		if !ok {
			offset = m.Source.Starts[p]
		}
		m.read, m.From = append(m.read, offset), append(m.From, SourceOffset{Partition: p, Offset: offset, Committed: ok})
	}
	return true
}

// checkReached lets a group be past the job by transaction markers alone.
func (m *mover) checkReached(ctx context.Context) error {
	for p, position := range m.positions() {
		offset := m.read[p]
		ahead := offset > position && (offset > m.Source.Stable[p] || m.From[p].Committed && position < m.Source.Starts[p])
		if !ahead {
			next, err := m.Source.First(ctx, int32(p), position, offset)
			if err != nil {
				return err
			}
			ahead = next != nil
		}
		if ahead {
			m.refuse("ahead-of-copy", m.aheadRemedy(), "the group is ahead of the copy in partition %d: it is at offset %d, and the job at %d", p, offset, position)
		}
	}
	return nil
}

func (m *mover) aheadRemedy() string {
	switch {
	case m.Finish != nil:
		return "it has read records from after the finish, which are never copied; set its offsets on " + m.Target.Name + " yourself"
	case m.group.members > 0:
		return "stop its consumers, let the job get that far, and try again"
	}
	return "let the job get that far, and try again"
}

func (m *mover) warnOfGuesses() {
	for _, from := range m.From {
		if !from.Committed && m.Source.Stable[from.Partition] > from.Offset {
			m.warn("group %s has no offset in %s partition %d, so it is taken to have read nothing there", m.Group, m.Source.Name, from.Partition)
		}
	}
	for _, to := range m.To {
		if to.Current != nil && *to.Current > to.Offset {
			m.warn("group %s is already at offset %d of %s partition %d, past %d, and stays there", m.Group, *to.Current, m.Target.Name, to.Partition, to.Offset)
		}
	}
}

// commit is safe from a consumer that joins meanwhile: the broker takes offsets from outside only for an empty group.
func (k *cutover) commit(ctx context.Context, m *Move) error {
	if m.Status != Ready {
		return nil
	}
	var offsets kadm.Offsets
	for _, to := range m.To {
		if !to.Kept() {
			offsets.AddOffset(k.Target.Name, to.Partition, to.Offset, -1)
		}
	}
	err := k.Of.To.Admin.CommitAllOffsets(ctx, m.Group, offsets)
	if errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) {
		return finding.Refuse(ruleLiveMembers, fmt.Sprintf("a consumer joined group %s before its offsets were committed", m.Group), remedyStop)
	}
	if err != nil {
		return fmt.Errorf("commit the offsets of group %s on %s: %w", m.Group, k.Target.Name, err)
	}
	m.Status, k.report.Changed = Moved, true
	return nil
}
