//go:build e2e

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

// releasedCommit is the last release whose workers each had one transactional id, and committed copies and progress together.
const releasedCommit = "22471af"

// releasedBinary builds that release from the repository's history, on first use.
func releasedBinary(ctx context.Context) (string, error) {
	dir, err := toolcache.Ensure("released", []byte(releasedCommit), func(dir string) error {
		source := filepath.Join(dir, "source")
		if err := os.Mkdir(source, 0o755); err != nil {
			return err
		}
		archive := filepath.Join(source, "source.tar")
		for _, step := range [][]string{
			{"git", "-C", "../..", "archive", "--output", archive, releasedCommit},
			{"tar", "-C", source, "-xf", archive},
			{"go", "-C", source, "build", "-buildvcs=false", "-o", filepath.Join(dir, "migrate"), "./cmd/migrate"},
		} {
			if err := toolcache.Run(ctx, step[0], step[1:]...); err != nil {
				return err
			}
		}
		return os.RemoveAll(source)
	})
	return filepath.Join(dir, "migrate"), err
}

func TestFaultJobOfTheReleasedVersionGoesOn(t *testing.T) {
	if twoClusters {
		t.Skip("that version has one cluster")
	}
	released, err := releasedBinary(t.Context())
	must(t, err)
	bothPlacements(t, func(t *testing.T, p placement) {
		j := sharedEnv(t).newLiveJob(p)
		j.mayAbort = true // the open transaction of a released worker is never committed
		old := j.startBinary(released, "run", j.plan, "--worker", "old", "--commit-interval", "500ms", "--session-timeout", "6s", "--transaction-timeout", "10m")
		j.flows(old)
		j.killInTransaction(old)

		// The timeout is longer than the test waits, so the new worker has to end that transaction itself.
		if seen := j.finish(j.worker("new")); seen.copies == 0 {
			t.Error("the released worker's open transaction was not aborted")
		}

		j.Produce(j.order(0, "1"))
		before := len(j.ReadUncommitted(j.target))
		for _, args := range [][]string{{"run", j.plan, "--until-caught-up"}, {"dlq", "replay", j.mendedPlan()}} {
			refused := j.startBinary(released, args...)
			if refused.exitCode() == 0 || !strings.Contains(refused.stderr.String(), "version") {
				t.Errorf("the released binary does not refuse the job's new state: %s", refused)
			}
		}
		if after := len(j.ReadUncommitted(j.target)); after != before {
			t.Errorf("the released binary wrote %d records", after-before)
		}
	})
}
