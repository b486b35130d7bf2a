package verify

import (
	"cmp"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/migrate/migrate/pipeline/spill"
)

// keyDoubt is the doubt about a key, over all source partitions.
type keyDoubt struct {
	key uint64
	doubt
}

var keyDoubtFormat = spill.Format[keyDoubt]{
	Compare: func(a, b keyDoubt) int { return cmp.Compare(a.key, b.key) },
	Append: func(n []uint64, d keyDoubt) []uint64 {
		return append(n, d.key, uint64(d.offset), uint64(d.partition), uint64(d.kind))
	},
	Parse: func(n []uint64) keyDoubt {
		return keyDoubt{key: n[0], doubt: doubt{offset: int64(n[1]), partition: int32(n[2]), kind: doubtKind(n[3])}}
	},
}

// standingDoubts are those that have outlasted the walk. They may not fit in memory,
// so they are not looked up: records are sorted by key too, and read beside them.
type standingDoubts struct {
	byKey *spill.Sorter[keyDoubt]
	// endings holds the last bits of the keys, in 2 MiB at most. It spares sorting most records of other keys.
	endings roaring.Bitmap
}

func ending(key uint64) uint32 { return uint32(key % (1 << 24)) }

func (l section) newStandingDoubts() *standingDoubts {
	return &standingDoubts{byKey: newKeySorter(l, keyDoubtFormat)}
}

// newKeySorter returns one of the sorters of a compacted target, of which a few are in use at once.
func newKeySorter[T any](l section, format spill.Format[T]) *spill.Sorter[T] {
	return spill.NewSorter(l.file, format, l.share/2)
}

func (s *standingDoubts) add(d keyDoubt) {
	s.byKey.Add(d)
	s.endings.Add(ending(d.key))
}

func (s *standingDoubts) empty() bool { return s.endings.IsEmpty() }

func (s *standingDoubts) mayHold(key uint64) bool { return s.endings.Contains(ending(key)) }

// standing plays each key's changes through, for each source partition on its own. Where several
// are left with a doubt about a key, a missing value gives way: another's delete may have removed it.
func (l section) standing(changes *spill.Reader[keyChange]) *standingDoubts {
	standing := l.newStandingDoubts()
	var gravest heldDoubt
	for first := range changes.All() {
		held := first.apply(heldDoubt{})
		for c := range changes.While(func(c keyChange) bool { return c.key == first.key && c.partition == first.partition }) {
			held = c.apply(held)
		}
		if held.stands && held.kind >= gravest.kind {
			gravest = held
		}
		if next, more := changes.Peek(); more && next.key == first.key {
			continue
		}
		if gravest.stands {
			standing.add(keyDoubt{key: first.key, doubt: gravest.doubt})
		}
		gravest = heldDoubt{}
	}
	return standing
}
