package verify

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/testjob"
)

func TestAFolderThatCannotBeWritten(t *testing.T) {
	eachLayout(t, "", func(f *fixture) {
		f.copy(f.put("a", 1), f.put("b", 2), f.put("c", 3), f.put("a", 4), f.put("b", 5), f.put("c", 6))
		f.Compact(target, false)
		options := Options{tempDir: filepath.Join(f.t.TempDir(), "absent")}
		if _, err := Run(f.t.Context(), f.Of(f.Current), options); err != nil {
			f.t.Errorf("a job that fits in memory needs no folder: %v", err)
		}
		options.limit = 1
		report, err := Run(f.t.Context(), f.Of(f.Current), options)
		if report != nil || err == nil || !strings.Contains(err.Error(), options.tempDir) || !strings.Contains(err.Error(), "set TMPDIR") {
			f.t.Errorf("want an error with the folder and a remedy, got %v and %s", err, show(report))
		}
	})
}

func TestKeysThatSeveralSourcePartitionsWrite(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testjob.Edits{Rest: deadLetters + testjob.Rekey, Target: "partitions: 2"}, 3, compact)
	var all records
	for id := range int64(60) {
		all = append(all, f.keyed(fmt.Sprint(id%10), f.Order(int32(id%3), id)))
	}
	f.Produce(all...)
	f.CatchUp()
	f.Compact(target, false)
	f.wantSound(Counts{Matched: 10}, unchecked{TargetCompacted: 50})

	// All three partitions have a doubt about each key, which counts once.
	f.Rewrite(func(records) records { return nil })
	f.want(faults{Missing: 10})
	f.copy(f.bad("0"))
	f.want(faults{Missing: 9, DeadKey: 1})
}

func TestRandomDamageIsReportedTheSameWhenSpilled(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testjob.Edits{Rest: deadLetters + testjob.Rekey, Target: "partitions: 2"}, 3, compact)
			random := rand.New(rand.NewPCG(seed, 0))
			write := func(count int) {
				var all records
				for range count {
					key := fmt.Sprint(random.IntN(40))
					r := []*kgo.Record{f.del(key), f.bad(key), f.put(key, 1), f.put(key, 2)}[random.IntN(4)]
					r.Partition = random.Int32N(3)
					all = append(all, r)
				}
				f.Produce(all...)
			}
			write(120)
			f.CatchUp()
			write(10)
			f.Compact(source, seed%2 == 0)
			f.Rewrite(func(all records) records {
				all = append(all, clone(all[:3])...)
				all[5], all[9] = all[9], all[5]
				return slices.DeleteFunc(all, func(*kgo.Record) bool { return random.IntN(3) == 0 })
			})
			report, err := Run(t.Context(), f.Of(f.Current), Options{})
			f.Must(err)
			if len(report.Faults) < 3 {
				t.Fatalf("want several kinds of fault: %s", show(report))
			}
			f.requireSameWhenSpilled(report)
		})
	}
}

func TestAnEntryIsStoredWhole(t *testing.T) {
	want := entry{source: -1, offset: 2, partition: 3, replay: true, digest: digest{4, 5, 6}, parts: &parts{7, 8, []uint64{9, 10}}}
	numbers := entryFormat.Append(nil, want)
	got := entryFormat.Parse(numbers)
	clear(numbers)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
