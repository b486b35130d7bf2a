package verify

import (
	"testing"
	"time"

	"github.com/migrate/migrate/pipeline/internal/testjob"
)

func TestOnlyRetentionExcusesAnEmptiedTarget(t *testing.T) {
	for name, tc := range map[string]struct {
		configs []string
		missing int64
	}{
		"a week":               {nil, 4},
		"for ever":             {[]string{"retention.ms=-1"}, 10},
		"the largest number":   {[]string{"retention.ms=9223372036854775807"}, 10},
		"ten minutes":          {[]string{"retention.ms=600000"}, 0},
		"by size":              {[]string{"retention.ms=-1", "retention.bytes=100"}, 10},
		"compacted":            {[]string{compact, "retention.ms=600000"}, 10},
		"compacted and a week": {[]string{compact + ",delete"}, 4},
	} {
		for _, planChanged := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, testjob.Edits{}, 1, tc.configs...)
				f.copyAged(0, 6, month)
				f.copyAged(6, 10, time.Hour)
				if planChanged {
					f.Current = f.Plan(testjob.Edits{Step: mend})
					f.CatchUp()
				}
				f.Empty(target)
				if tc.missing == 0 {
					f.want(nil)
				} else {
					f.want(faults{Missing: tc.missing})
				}
			})
		}
	}
}

func TestRetentionBySizeLeavesItsLimit(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testjob.Edits{}, 1, "retention.ms=-1", "retention.bytes=1000")
	for id := range int64(8) {
		f.copy(f.OrderOf(0, id, "1", noise(400)))
	}
	copies := f.ReadCommitted(target)
	f.Trim(target, 0, copies[4].Offset)
	f.wantSound(Counts{Matched: 4}, unchecked{TargetRetention: 4})
	f.Trim(target, 0, copies[7].Offset)
	f.wantMessage(faults{Missing: 7}, "should have kept it")
}

func TestFilteredRecordsOfAnEarlierPlanAreNotMissed(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testjob.Edits{Rest: "where: 'id % 2 == 0'"}, 1)
	f.copyAged(0, 4, month)
	f.copyAged(4, 10, time.Hour)
	f.Current = f.Plan(testjob.Edits{Step: mend})
	f.CatchUp()
	f.Trim(target, 0, f.ReadCommitted(target)[2].Offset)
	f.wantSound(Counts{}, unchecked{EarlierPlan: 10})
}

func TestADeletedReplay(t *testing.T) {
	for age, want := range map[time.Duration]faults{month: nil, time.Hour: {Missing: 1}} {
		t.Run(age.String(), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, testjob.Edits{Rest: deadLetters}, 1)
			bad := f.bad("a")
			bad.Timestamp = time.Now().Add(-age)
			f.copy(bad)
			f.Current = f.Plan(testjob.Edits{Step: mend, Rest: deadLetters})
			f.Replay(bad)
			f.Empty(target)
			f.want(want)
		})
	}
}
