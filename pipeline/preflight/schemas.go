package preflight

import (
	"context"

	"github.com/migrate/migrate/pipeline/job/schemas"
)

func (s *Survey) checkSchemas(ctx context.Context, sample *sourceSample) error {
	compacted := s.willBe(s.job.To, s.target).Configs.Compacted()
	report, err := s.schemas.Check(ctx, schemas.Situation{Sample: sample.schemas, Begun: s.resumes(), Compacted: compacted})
	if err != nil {
		return err
	}
	s.Refusals = append(s.Refusals, report.Refusals...)
	s.Notices = append(s.Notices, report.Notices...)
	return nil
}
