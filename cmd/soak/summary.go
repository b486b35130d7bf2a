//go:build unix

package main

import (
	"fmt"
	"io"
	"runtime"
	"text/tabwriter"
	"time"

	"github.com/migrate/migrate/pipeline/e2e/localkafka"
)

// summary is the result of a soak, which has passed if there are no problems.
type summary struct {
	settings
	version             localkafka.Version
	copyTime, totalTime time.Duration
	disk                int64

	faultCounts map[kind]int
	// failedStarts and failedStops count the workers that exited with 1 because another fault was under way.
	failedStarts, failedStops int64

	fates                  [failed + 1]int64
	committed, uncommitted tally
	status                 report
	problems               []error
}

func (t *tally) targetRepeats() int64 {
	return t.repeats[asCopy] + t.repeats[asReplay]
}

func (s *summary) compareCounts() {
	s.want("repeats for read_committed in the target", s.committed.targetRepeats(), 0)
	s.want("repeats for read_committed among the dead letters", s.committed.repeats[asLetter], 0)
	s.want("repeats in status", s.status.Repeats, s.uncommitted.targetRepeats())
	s.want("repeated_dead_letters in status", s.status.RepeatedDeadLetters, s.uncommitted.repeats[asLetter])
	s.want("copied in status", s.status.Total.Copied, s.fates[copied]+s.fates[deleted])
	s.want("filtered in status", s.status.Total.Filtered, s.fates[filtered])
	s.want("dead_lettered in status", s.status.Total.DeadLettered, s.fates[failed])
}

func (s *summary) want(what string, got, want int64) {
	if got != want {
		s.problems = append(s.problems, fmt.Errorf("%s: %d, want %d", what, got, want))
	}
}

func (s *summary) print(out io.Writer) {
	placement := "kept partitions"
	if s.newKeys {
		placement = "new keys"
	}
	fmt.Fprintf(out, "Seed %d, %s, %d brokers of Kafka %s, %d cores, %s/%s\n\n", s.seed, placement, brokers, s.version, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)

	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	all := 0
	for _, k := range kinds {
		fmt.Fprintf(table, "%s\t%d\n", k.kind, s.faultCounts[k.kind])
		all += s.faultCounts[k.kind]
	}
	fmt.Fprintf(table, "all faults\t%d\n", all)
	fmt.Fprintf(table, "workers that exited 1 as they started\t%d\nworkers that exited 1 as they stopped\t%d\n\n", s.failedStarts, s.failedStops)

	copies := s.fates[copied] + s.fates[deleted]
	fmt.Fprintf(table, "\tcopies\treplayed copies\tdead letters\trepeats in the target\trepeated dead letters\n")
	fmt.Fprintf(table, "due from %d source records\t%d\t%d\t%d\t0\t0\n", copies+s.fates[filtered]+s.fates[failed], copies, s.fates[failed], s.fates[failed])
	row := func(name string, t *tally) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", name, t.seen[asCopy], t.seen[asReplay], t.seen[asLetter], t.targetRepeats(), t.repeats[asLetter])
	}
	row("seen with read_committed", &s.committed)
	row("seen with read_uncommitted", &s.uncommitted)
	fmt.Fprintf(table, "reported by status\t%d\t\t%d\t%d\t%d\n", s.status.Total.Copied, s.status.Total.DeadLettered, s.status.Repeats, s.status.RepeatedDeadLetters)
	table.Flush()

	fmt.Fprintf(out, "\n%s in all, %s of it to compare; %.2f GB on disk\n", s.totalTime.Round(time.Second), (s.totalTime - s.copyTime).Round(time.Second), float64(s.disk)/1e9)
	for _, problem := range s.problems {
		fmt.Fprintln(out, "FAILED:", problem)
	}
	if len(s.problems) == 0 {
		fmt.Fprintln(out, "No difference.")
	}
}
