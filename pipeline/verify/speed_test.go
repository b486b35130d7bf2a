package verify

import (
	"testing"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/internal/testjob/stage"
)

func BenchmarkVerify(b *testing.B) {
	const partitions, count = 6, 600_000
	for name, target := range map[string]string{"partitions kept": "", "more partitions": "partitions: 8"} {
		b.Run(name, func(b *testing.B) {
			s := stage.New(b, testjob.Edits{Target: target}, partitions)
			s.Fill(partitions, 0, count)
			s.CatchUp()
			b.ReportAllocs()
			for b.Loop() {
				report, err := Run(b.Context(), s.Of(s.Current), Options{})
				if err != nil || report.Matched != count {
					b.Fatal(report, err)
				}
			}
			b.ReportMetric(float64(b.N)*count/b.Elapsed().Seconds(), "records/s")
		})
	}
}
