package verify

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/migrate/migrate/pipeline/spill"
)

// section is some source partitions and the target partitions that their records
// go to. Where partitions are kept it is one of each; otherwise it is all of them.
type section struct {
	*verifier
	sources, targets []int32
	// share is the section's part of the limit, and file takes what does not fit in it.
	share int
	file  *spill.File
}

func (v *verifier) sections() []section {
	numbers := make([]int32, max(v.Source.Partitions, v.Target.Partitions))
	for p := range numbers {
		numbers[p] = int32(p)
	}
	sources, targets := numbers[:v.Source.Partitions], numbers[:v.Target.Partitions]
	if v.rules.Routing != nil {
		return []section{{verifier: v, sources: sources, targets: targets}}
	}
	only := func(of []int32, p int) []int32 { return of[min(p, len(of)):min(p+1, len(of))] }
	sections := make([]section, len(numbers))
	for p := range sections {
		sections[p] = section{verifier: v, sources: only(sources, p), targets: only(targets, p)}
	}
	return sections
}

// size counts the offsets that the walk reads.
func (l section) size() (offsets int64) {
	for _, p := range l.sources {
		offsets += l.Partitions[p].Position - l.sourceResume(p)
	}
	for _, p := range l.targets {
		offsets += max(l.Target.Ends[p]-l.targetResume(p), 0)
	}
	return offsets
}

func (l section) verify(ctx context.Context, share int) (_ *tally, err error) {
	l.share = share
	l.file, ctx = spill.NewFile(ctx, l.tempDir)
	defer func() {
		// After a failure of the file, findings are not to be trusted, and other errors are its effects.
		if failure := l.file.Close(); failure != nil {
			err = failure
		}
	}()
	t := newTally()
	changes := newKeySorter(l, keyChangeFormat)
	if err := l.walk(ctx, t, changes); err != nil {
		return nil, err
	}
	return t, l.judge(ctx, t, l.standing(changes.Sorted()))
}

// walk merges each source partition with its copies, and leaves the doubts about keys in changes.
func (l section) walk(ctx context.Context, t *tally, changes *spill.Sorter[keyChange]) error {
	readers := make(map[int32]*targetReader, len(l.targets))
	copies, err := l.copies(ctx, readers)
	if err != nil {
		return err
	}
	tallies := make([]*tally, len(l.sources))
	atOnce := min(len(l.sources), parallelism())
	group, mergeCtx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, p := range l.sources {
		tallies[i] = newTally()
		group.Go(func() error {
			keys := newDoubts(p, l.share/atOnce, changes)
			m := &merge{oracle: l.newOracle(), tally: tallies[i], keys: keys, readers: readers, progress: l.Partitions[p], partition: p}
			if err := m.run(mergeCtx, copies(p)); err != nil {
				return err
			}
			keys.moveToLog()
			if !l.onlyRound {
				l.reached.sources[p] = m.sourceCoverage
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, found := range tallies {
		t.add(found)
	}
	for _, p := range l.targets {
		for more := len(l.sources) == 0; more; { // a partition that only the target has
			_, _, more = readers[p].next()
		}
		if err := readers[p].Err(); err != nil {
			return err
		}
		t.add(readers[p].tally)
		l.reached.targets[p] = readers[p].coverage()
	}
	return nil
}

// stream returns copies one at a time, and false at their end.
type stream func() (entry, bool)

// copies fills in the readers, and returns for each source partition a stream
// of its copies. Apart from replays and late ones they are in the source's order.
func (l section) copies(ctx context.Context, readers map[int32]*targetReader) (func(source int32) stream, error) {
	if l.rules.Routing != nil {
		return l.index(ctx, readers)
	}
	for _, p := range l.targets {
		readers[p] = l.readTarget(ctx, p)
	}
	return func(p int32) stream {
		reader := readers[p]
		if reader == nil {
			return func() (entry, bool) { return entry{}, false }
		}
		return func() (entry, bool) {
			e, _, ok := reader.next()
			return e, ok
		}
	}, nil
}
