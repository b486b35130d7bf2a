package verify

import (
	"maps"

	"github.com/migrate/migrate/pipeline/job/state"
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

// shard is the keys whose hashes end in some bits. The zero shard is all keys.
type shard struct{ mask, bits uint64 }

func (s shard) has(key uint64) bool { return key&s.mask == s.bits }

// doubts holds the keys of a compacted target whose latest record so far is on
// one side only. Compaction explains that if a later record of the key follows,
// which mostly it does; the rest are judged at the end.
//
// When it is full it puts off half of its keys to another pass.
type doubts struct {
	byKey  map[uint64]doubt
	shard  shard
	limit  int
	putOff []shard
}

func newDoubts(s shard, limit int) *doubts {
	return &doubts{byKey: map[uint64]doubt{}, shard: s, limit: limit}
}

func (d *doubts) note(key uint64, what doubt) {
	if key == null || !d.shard.has(key) {
		return
	}
	d.byKey[key] = what
	for len(d.byKey) > d.limit {
		bit := d.shard.mask + 1
		d.shard.mask |= bit
		d.putOff = append(d.putOff, shard{d.shard.mask, d.shard.bits | bit})
		maps.DeleteFunc(d.byKey, func(key uint64, _ doubt) bool { return !d.shard.has(key) })
	}
}

// absorb takes over the doubts of another source partition. Where both have one
// about a key, a missing value gives way: the other's delete may have removed it.
func (d *doubts) absorb(other *doubts) {
	for key, what := range other.byKey {
		if what.kind >= d.byKey[key].kind {
			d.byKey[key] = what
		}
	}
}

func (d *doubts) holds(key uint64) bool {
	_, ok := d.byKey[key]
	return ok
}

// clear is for a record on which both sides agree.
func (d *doubts) clear(key uint64) { delete(d.byKey, key) }

// superseded is for a source record that rightly has no copy. It explains why
// the source has lost an older record, and not why the target has.
func (d *doubts) superseded(key uint64) {
	if d.byKey[key].kind == orphan {
		d.clear(key)
	}
}

// withdraw takes back the doubt about one record, if it still stands.
func (d *doubts) withdraw(key uint64, source state.Position) {
	if d.byKey[key].source() == source {
		d.clear(key)
	}
}
