package verify

import (
	"cmp"
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"
)

// section is some source partitions and the target partitions that their records
// go to. Where partitions are kept it is one of each; otherwise it is all of them.
type section struct {
	*verifier
	sources, targets []int32
}

func (v *verifier) sections() []section {
	numbers := make([]int32, max(v.Source.Partitions, v.Target.Partitions))
	for p := range numbers {
		numbers[p] = int32(p)
	}
	sources, targets := numbers[:v.Source.Partitions], numbers[:v.Target.Partitions]
	if v.rules.Routing != nil {
		return []section{{v, sources, targets}}
	}
	only := func(of []int32, p int) []int32 { return of[min(p, len(of)):min(p+1, len(of))] }
	sections := make([]section, len(numbers))
	for p := range sections {
		sections[p] = section{v, only(sources, p), only(targets, p)}
	}
	return sections
}

// size counts the offsets that one pass reads.
func (l section) size() (offsets int64) {
	for _, p := range l.sources {
		offsets += l.Partitions[p].Position - l.sourceResume(p)
	}
	for _, p := range l.targets {
		offsets += max(l.Target.Ends[p]-l.targetResume(p), 0)
	}
	return offsets
}

// verify makes one pass, and more if the keys in doubt do not fit in memory.
// A later pass finds the same as the first, so only its keys count.
func (l section) verify(ctx context.Context, maxKeys int) (*tally, error) {
	result := newTally()
	for t, shards := result, []shard{{}}; len(shards) > 0; t = newTally() {
		keys := newDoubts(shards[0], maxKeys)
		if err := l.pass(ctx, t, keys); err != nil {
			return nil, err
		}
		if err := l.judge(ctx, result, keys); err != nil {
			return nil, err
		}
		l.progress.expect(l.size() * int64(len(keys.putOff)))
		shards = append(shards[1:], keys.putOff...)
	}
	return result, nil
}

func (l section) pass(ctx context.Context, t *tally, keys *doubts) error {
	readers := make(map[int32]*targetReader, len(l.targets))
	copies, err := l.copies(ctx, readers)
	if err != nil {
		return err
	}
	merges := make([]*merge, len(l.sources))
	group, mergeCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism())
	for i, p := range l.sources {
		merges[i] = &merge{oracle: l.newOracle(), tally: newTally(), keys: keys, readers: readers, progress: l.Partitions[p], partition: p}
		if len(l.sources) > 1 { // no limit: the index is larger by far
			merges[i].keys = newDoubts(shard{}, math.MaxInt)
		}
		group.Go(func() error { return merges[i].run(mergeCtx, copies(p)) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, m := range merges {
		l.reached.sources[m.partition] = m.sourceCoverage
		if t.add(m.tally); m.keys != keys {
			keys.absorb(m.keys)
		}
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
			return over(nil)
		}
		return func() (entry, bool) {
			e, _, ok := reader.next()
			return e, ok
		}
	}, nil
}

// index reads the whole target into memory, as entries, since a source
// partition's copies are spread over all of it.
func (l section) index(ctx context.Context, readers map[int32]*targetReader) (func(source int32) stream, error) {
	read := make([]*targetReader, len(l.targets))
	entries := make([][][]entry, len(l.targets)) // by target and source partition
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism())
	for _, p := range l.targets {
		group.Go(func() error {
			read[p], entries[p] = l.readTarget(ctx, p), make([][]entry, len(l.sources))
			for e, source, ok := read[p].next(); ok; e, source, ok = read[p].next() {
				entries[p][source] = append(entries[p][source], e)
			}
			return read[p].Err()
		})
	}
	err := group.Wait()
	for _, p := range l.targets {
		readers[p] = read[p]
	}
	return func(source int32) stream {
		parts := make([][]entry, len(entries))
		for p := range parts {
			parts[p], entries[p][source] = entries[p][source], nil
		}
		all := slices.Concat(parts...)
		slices.SortFunc(all, func(a, b entry) int {
			if a.source != b.source {
				return cmp.Compare(a.source, b.source)
			}
			return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.offset, b.offset))
		})
		return over(all)
	}, err
}

func over(entries []entry) stream {
	return func() (e entry, ok bool) {
		if ok = len(entries) > 0; ok {
			e, entries = entries[0], entries[1:]
		}
		return e, ok
	}
}
