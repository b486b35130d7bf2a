package verify

import (
	"cmp"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/spill"
)

// doubtKind is what is odd about the latest record of a key, so far.
type doubtKind uint8

const (
	noValue    doubtKind = iota // a source value has no copy
	noRecord                    // a source value has no copy, and whatever was made of it should be there
	noDelete                    // a source record that is, or may be, a delete has no copy
	orphan                      // a copied value has no source record
	overtaken                   // a replay has a later source record
	deadLetter                  // the source record is an open dead letter
)

func (e *expectation) doubt() doubtKind {
	if e.fate == copied && e.value != null {
		return noValue
	}
	return noDelete
}

type doubt struct {
	offset    int64 // in the source
	partition int32
	kind      doubtKind
}

func (d doubt) source() state.Position {
	return state.Position{Partition: d.partition, Offset: d.offset}
}

// heldDoubt is the doubt about a key, if there is one.
type heldDoubt struct {
	doubt
	stands bool
}

// action is what a record does to the doubt about its key.
type action uint8

const (
	raise action = iota
	raiseIfNone
	dropAny
	dropOrphan
	dropSame
)

// keyChange is an action on a key, in the walk of one source partition.
type keyChange struct {
	keyDoubt
	action   action
	sequence uint64
}

func (c keyChange) apply(held heldDoubt) heldDoubt {
	switch {
	case c.action == raise, c.action == raiseIfNone && !held.stands:
		return heldDoubt{doubt: c.doubt, stands: true}
	case c.action == dropAny, c.action == dropOrphan && held.kind == orphan, c.action == dropSame && held.offset == c.offset:
		return heldDoubt{}
	}
	return held
}

var keyChangeFormat = spill.Format[keyChange]{
	Compare: func(a, b keyChange) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.sequence, b.sequence))
	},
	Append: func(n []uint64, c keyChange) []uint64 {
		return keyDoubtFormat.Append(append(n, uint64(c.action), c.sequence), c.keyDoubt)
	},
	Parse: func(n []uint64) keyChange {
		return keyChange{action: action(n[0]), sequence: n[1], keyDoubt: keyDoubtFormat.Parse(n[2:])}
	},
}

// doubts holds the keys of a compacted target whose latest record so far, in one source
// partition, is on one side only. Compaction explains that if a later record of the key
// follows, which mostly it does; the rest are judged at the end.
//
// When it is full it moves its keys to the log, and from then on logs each change in place of making it.
type doubts struct {
	partition int32
	// byKey is nil once the keys have moved.
	byKey  map[uint64]doubt
	limit  int
	log    *spill.Sorter[keyChange]
	logged uint64
}

func newDoubts(partition int32, limit int, log *spill.Sorter[keyChange]) *doubts {
	return &doubts{partition: partition, byKey: map[uint64]doubt{}, limit: limit, log: log}
}

// note is for a record that is on one side only.
func (d *doubts) note(key uint64, offset int64, kind doubtKind) { d.change(raise, key, offset, kind) }

// noteIfNone leaves a doubt that the key already has.
func (d *doubts) noteIfNone(key uint64, offset int64, kind doubtKind) {
	d.change(raiseIfNone, key, offset, kind)
}

// clear is for a record on which both sides agree.
func (d *doubts) clear(key uint64) { d.change(dropAny, key, 0, 0) }

// superseded is for a source record that rightly has no copy. It explains why
// the source has lost an older record, and not why the target has.
func (d *doubts) superseded(key uint64) { d.change(dropOrphan, key, 0, 0) }

// withdraw takes back the doubt about one record, if it still stands.
func (d *doubts) withdraw(key uint64, offset int64) { d.change(dropSame, key, offset, 0) }

func (d *doubts) change(what action, key uint64, offset int64, kind doubtKind) {
	if key == null {
		return
	}
	c := keyChange{action: what, keyDoubt: keyDoubt{key: key, doubt: doubt{offset: offset, partition: d.partition, kind: kind}}}
	if d.byKey == nil {
		d.logged++
		c.sequence = d.logged
		d.log.Add(c)
		return
	}
	var before heldDoubt
	before.doubt, before.stands = d.byKey[key]
	if after := c.apply(before); after.stands {
		d.byKey[key] = after.doubt
	} else if before.stands {
		delete(d.byKey, key)
	}
	if len(d.byKey) > d.limit {
		d.moveToLog()
	}
}

// moveToLog is also for the end of the walk. The doubts get sequence 0, so they come before any logged change.
func (d *doubts) moveToLog() {
	for key, what := range d.byKey {
		d.log.Add(keyChange{action: raise, keyDoubt: keyDoubt{key: key, doubt: what}})
	}
	d.byKey = nil
}
