package state

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// ledger folds the state topic, read uncommitted, into its committed entries.
//
// It settles transactions by their markers instead of leaving that to the
// broker. A read_committed reader sees nothing past an open transaction, so one
// killed worker would hide the progress of all others until it timed out.
type ledger struct {
	job             string
	keepResolutions bool

	next      int64             // the offset after the last record seen
	committed map[string]write  // by key
	open      map[int64][]write // by producer id, oldest first
	resolved  map[string]int64  // counts by generation, if resolutions are not kept
}

// write stays encoded until it is asked for, as most are soon replaced.
type write struct {
	key    string
	value  []byte
	offset int64
}

func newLedger(job string, keepResolutions bool) *ledger {
	return &ledger{
		job: job, keepResolutions: keepResolutions,
		committed: map[string]write{}, open: map[int64][]write{}, resolved: map[string]int64{},
	}
}

// add reports whether the committed entries may have changed.
func (l *ledger) add(r *kgo.Record) bool {
	l.next = r.Offset + 1
	if r.Attrs.IsControl() {
		l.settle(r)
		return true
	}
	w := write{key: string(r.Key), value: bytes.Clone(r.Value), offset: r.Offset}
	if r.Attrs.IsTransactional() {
		l.open[r.ProducerID] = append(l.open[r.ProducerID], w)
		return false
	}
	l.commit(w)
	return true
}

// settle applies a marker, whose key is a version and then a type.
func (l *ledger) settle(marker *kgo.Record) {
	const commitType = 1
	if len(marker.Key) >= 4 && binary.BigEndian.Uint16(marker.Key[2:]) == commitType {
		for _, w := range l.open[marker.ProducerID] {
			l.commit(w)
		}
	}
	delete(l.open, marker.ProducerID)
}

func (l *ledger) commit(w write) {
	if rest, ok := strings.CutPrefix(w.key, letterPrefix); ok && !l.keepResolutions {
		generation, _, _ := strings.Cut(rest, "/")
		l.resolved[generation]++
		return
	}
	// The higher offset wins, as it will in compaction, whichever committed last.
	if old, ok := l.committed[w.key]; !ok || old.offset < w.offset {
		l.committed[w.key] = w
	}
}

// settled reports whether all below an offset has been seen, and no open
// transaction has written one of the keys there. Nil stands for every key.
func (l *ledger) settled(below int64, keys map[string]bool) bool {
	if l.next < below {
		return false
	}
	for _, writes := range l.open {
		for _, w := range writes {
			if w.offset < below && (keys == nil || keys[w.key]) {
				return false
			}
		}
	}
	return true
}

// get decodes a committed entry, and reports whether there is one.
func (l *ledger) get(key string, into any) (bool, error) {
	value := l.committed[key].value
	if value == nil {
		return false, nil
	}
	return true, decode(l.job, key, value, into)
}
