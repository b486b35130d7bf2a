package preflight

import (
	"context"
	"slices"
	"time"

	"github.com/migrate/migrate/pipeline/job"
)

func (s *Survey) checkProgress(context.Context) error {
	if s.resumes() {
		// What is accepted is reported by the worker that takes the partition.
		for p := range s.source.Partitions {
			s.Refusals = append(s.Refusals, job.Resume(s.State, s.source, p, time.Now(), s.overrides).Refusals...)
		}
		return nil
	}
	if first := slices.IndexFunc(s.source.Starts, func(start int64) bool { return start > 0 }); first >= 0 {
		s.notice("source-trimmed", "", "the oldest records of %s are gone, so the copy will not have them: partition %d starts at offset %d",
			s.source.Name, first, s.source.Starts[first])
	}
	return nil
}
