package main

import (
	"testing"
	"time"
)

func runsAt(records int, cpu ...time.Duration) series {
	var s series
	for _, took := range cpu {
		s.samples = append(s.samples, sample{records: records, cpu: took, peakMiB: float64(records) / 1e4})
	}
	return s
}

func TestSlopeLeavesOutStartUp(t *testing.T) {
	slowStarter := twoSizes{small: runsAt(1e6, 28*time.Second), large: runsAt(5e6, 60*time.Second)}.slope()
	quickStarter := twoSizes{small: runsAt(1e6, 2*time.Second), large: runsAt(5e6, 10*time.Second)}.slope()
	if got := slowStarter.spread(thousandsPerCPUSecond, 0); got != "125" {
		t.Errorf("4 million records in 32 CPU seconds are %s thousand a second", got)
	}
	if got := ratio(quickStarter, slowStarter, thousandsPerCPUSecond); got != "4.00" {
		t.Errorf("8 CPU seconds against 32 give %s", got)
	}
	if got := slowStarter.spread(peakMemory, 0); got != "500" {
		t.Errorf("the peak is %s, and not that of the larger run", got)
	}
}

func TestSlopeThatIsLostInNoiseGivesNoFigure(t *testing.T) {
	for _, noisy := range []time.Duration{time.Second, 2 * time.Second} {
		slope := twoSizes{small: runsAt(200, 2*time.Second, 2*time.Second), large: runsAt(1000, 3*time.Second, noisy)}.slope()
		if got := slope.spread(thousandsPerCPUSecond, 0); got != noFigure {
			t.Errorf("2 s and then %v give %s", noisy, got)
		}
	}
}
