package lane

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
)

// Found is what a lane wrote after its last checkpoint.
type Found struct {
	// Copies and Letters hold the source offsets of the committed records, by source partition.
	Copies, Letters Offsets
	// Aborted counts the aborted records, by topic.
	Aborted map[string]int64
	// PlanHash is that of the plan that made them.
	PlanHash string

	// latest holds the last copy of each source partition in each target partition.
	latest map[path]latestCopy
	gaps   []gap
	// unended is set if a transaction has no marker. After a takeover, that can only be one of another producer id.
	unended error
}

// Offsets holds source offsets by source partition.
type Offsets map[int32]*roaring64.Bitmap

func (o Offsets) has(at state.Position) bool {
	return len(o) > 0 && o[at.Partition] != nil && o[at.Partition].Contains(uint64(at.Offset))
}

// Between counts those of a partition from one offset up to another.
func (o Offsets) Between(partition int32, from, to int64) int64 {
	below := func(offset int64) int64 {
		if o[partition] == nil || offset <= 0 {
			return 0
		}
		return int64(o[partition].Rank(uint64(offset - 1)))
	}
	return below(to) - below(from)
}

func (o Offsets) of(partition int32) *roaring64.Bitmap {
	if o[partition] == nil {
		o[partition] = roaring64.New()
	}
	return o[partition]
}

type path struct{ source, target int32 }

type latestCopy struct{ sourceOffset, offset int64 }

func newFound() *Found {
	return &Found{Copies: Offsets{}, Letters: Offsets{}, Aborted: map[string]int64{}, latest: map[path]latestCopy{}}
}

// Has reports whether a source record has a committed copy or dead letter.
func (f *Found) Has(at state.Position) bool { return f.Copies.has(at) || f.Letters.has(at) }

// End returns the offset after the last record found of a source partition, or 0.
func (f *Found) End(partition int32) (end int64) {
	for _, offsets := range []*roaring64.Bitmap{f.Copies[partition], f.Letters[partition]} {
		if offsets != nil && !offsets.IsEmpty() {
			end = max(end, int64(offsets.Maximum())+1)
		}
	}
	return end
}

// Overtaken reports whether a target partition holds the copy of a later record of a source partition.
// If so, removed says whether retention or compaction can have taken an earlier copy from there.
func (f *Found) Overtaken(source state.Position, target kafka.Partition) (overtaken, removed bool) {
	if len(f.latest) == 0 {
		return false, false
	}
	latest, ok := f.latest[path{source.Partition, target.Number}]
	if !ok || latest.sourceOffset <= source.Offset {
		return false, false
	}
	trimmed := slices.ContainsFunc(f.gaps, func(g gap) bool { return g.topic == target.Topic.Name && g.partition == target.Number })
	return true, trimmed || target.Topic.Configs.Compacted()
}
