//go:build e2e && peers && unix

package localflink

import (
	"context"
	"errors"
	"testing"
)

func TestMeasuresAJobThatIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	job, err := Start(ctx, Options{JVM: []string{"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}, Script: `
		-- It's a comment; no statement ends here.
		SET 'pipeline.name' = 'nor; here';
		CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1');
		CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole');
		INSERT INTO nowhere SELECT n FROM numbers;`})
	if err != nil {
		t.Fatal(err)
	}
	cancel()
	usage, err := job.Wait()
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the job ended with %v", err)
	}
	if !usage.Ended.After(job.Launched) || usage.CPU <= 0 || usage.PeakRSS < 50<<20 || usage.PeakRSS > 4<<30 {
		t.Errorf("implausible figures: %+v, %+v", job, usage)
	}
}
