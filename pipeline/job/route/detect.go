package route

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/job/state"
)

// Detector finds out which partitioner the producers of a topic use, from where their keys are.
type Detector struct {
	// Keyed says that a record with a key was seen.
	Keyed bool
	// Fitting names the partitioners that place every key so far where it is.
	Fitting []string

	placers map[string]placer
}

// NewDetector returns a Detector for a topic with that many partitions.
func NewDetector(partitions int32) *Detector {
	d := &Detector{Fitting: []string{Murmur2, CRC32, FNV1a}, placers: map[string]placer{}}
	for _, name := range d.Fitting {
		d.placers[name] = newPlacer(&state.Routing{Partitioner: name, Partitions: partitions})
	}
	return d
}

// See rules out the partitioners that would have put the record elsewhere.
func (d *Detector) See(r *kgo.Record) {
	if len(r.Key) == 0 {
		return
	}
	d.Keyed = true
	d.Fitting = slices.DeleteFunc(d.Fitting, func(name string) bool { return d.placers[name](r.Key, r.Partition) != r.Partition })
}
