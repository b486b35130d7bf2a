package verify

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/migrate/migrate/pipeline/spill"
)

// index reads the whole target and sorts its copies by their source records, since
// a source partition's copies are spread over all of it. It fills in the readers.
func (l section) index(ctx context.Context, readers map[int32]*targetReader) (func(source int32) stream, error) {
	limit := l.share / len(l.sources)
	if len(l.mended) > 0 { // an entry with parts is twice as large, and more for each field
		limit /= 2 + len(l.mended)/7
	}
	bySource := make([]*spill.Sorter[entry], len(l.sources))
	for _, p := range l.sources {
		bySource[p] = spill.NewSorter(l.file, entryFormat, limit)
	}
	read := make([]*targetReader, len(l.targets))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism())
	for _, p := range l.targets {
		group.Go(func() error {
			read[p] = l.readTarget(ctx, p)
			for e, source, ok := read[p].next(); ok; e, source, ok = read[p].next() {
				bySource[source].Add(e)
			}
			return read[p].Err()
		})
	}
	err := group.Wait()
	for _, p := range l.targets {
		readers[p] = read[p]
	}
	return func(source int32) stream { return bySource[source].Sorted().Next }, err
}

var entryFormat = spill.Format[entry]{
	Compare: func(a, b entry) int {
		if a.source != b.source {
			return cmp.Compare(a.source, b.source)
		}
		return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.offset, b.offset))
	},
	Append: func(n []uint64, e entry) []uint64 {
		n = append(n, uint64(e.source), uint64(e.offset), uint64(e.partition), bit(e.replay), bit(e.late), e.key, e.value, e.frame)
		if e.parts != nil {
			n = append(n, e.parts.key, e.parts.value)
			n = append(n, e.parts.fields...)
		}
		return n
	},
	Parse: func(n []uint64) entry {
		e := entry{
			source: int64(n[0]), offset: int64(n[1]), partition: int32(n[2]), replay: n[3] == 1, late: n[4] == 1,
			digest: digest{key: n[5], value: n[6], frame: n[7]},
		}
		if rest := n[8:]; len(rest) > 0 {
			e.parts = &parts{key: rest[0], value: rest[1], fields: slices.Clone(rest[2:])}
		}
		return e
	},
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
