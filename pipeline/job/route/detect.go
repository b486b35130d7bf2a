package route

import (
	"hash/maphash"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/planner/placement"
)

// enoughKeys is more different keys than it takes to rule out chance.
const enoughKeys = 64

// Detector finds out which partitioner the producers of a topic use, from where their keys are.
type Detector struct {
	placement.Evidence
	// Framed says that some key starts as a schema id does.
	Framed bool

	placers []placer
	seed    maphash.Seed
	keys    map[uint64]bool
}

// NewDetector returns a Detector for a topic with that many partitions.
func NewDetector(partitions int32) *Detector {
	d := &Detector{Evidence: placement.Evidence{Partitions: partitions}, seed: maphash.MakeSeed(), keys: map[uint64]bool{}}
	for _, name := range []string{Murmur2, CRC32, FNV1a} {
		d.Fits = append(d.Fits, placement.Fit{Partitioner: name})
		d.placers = append(d.placers, newPlacer(&state.Routing{Partitioner: name, Partitions: partitions}))
	}
	return d
}

// See counts the record for each partitioner that would have put it where it is.
func (d *Detector) See(r *kgo.Record) {
	if len(r.Key) == 0 {
		return
	}
	d.Keyed++
	if _, framed := framing.Prefixed(r.Key); framed {
		d.Framed = true
	}
	if len(d.keys) < enoughKeys {
		d.keys[maphash.Bytes(d.seed, r.Key)] = true
		d.Distinct = len(d.keys)
	}
	for i, place := range d.placers {
		if place(r.Key, r.Partition) == r.Partition {
			d.Fits[i].Placed++
		}
	}
}
