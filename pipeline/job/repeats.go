package job

import (
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/finding"
)

// WarnOfRepeats says what a consumer that does not set read_committed would see of a job's aborted records.
// The stored job is nil if the count is known to be complete.
func WarnOfRepeats(stored *state.Job, target string, repeats int64) finding.List {
	const rule = "repeats"
	const remedy = "consumers that have yet to read them must set isolation.level=read_committed, which Java's do not by default"
	switch {
	case stored != nil && (stored.UpgradedAt != nil || stored.Lanes == 0):
		return finding.List{finding.New(rule, "count them with migrate verify; "+remedy,
			"an earlier version of migrate began the job, and may have left aborted records in %s", target)}
	case repeats > 0:
		return finding.List{finding.New(rule, remedy, "%s holds aborted records that a read_uncommitted consumer sees twice: %d", target, repeats)}
	}
	return nil
}
