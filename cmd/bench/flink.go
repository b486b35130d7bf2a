package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/migrate/migrate/pipeline/e2e/localflink"
)

// flinkSQL runs the statement that `migrate sql` exports, tuned for throughput as Flink's documentation advises.
func (r *rig) flinkSQL(w workload) contender {
	return contender{name: "Flink SQL", want: w.want, run: func(ctx context.Context, s *source, target, broker string) (sample, error) {
		script, err := r.exportSQL(ctx, w, s.topic, target, broker)
		if err != nil {
			return sample{}, err
		}
		job, err := localflink.Start(ctx, localflink.Options{
			Script: script,
			Config: map[string]string{
				"pipeline.object-reuse":            "true",
				"parallelism.default":              fmt.Sprint(min(runtime.NumCPU(), s.partitions)),
				"execution.buffer-timeout.enabled": "false",
				"restart-strategy.type":            "none",
			},
			JVM: []string{"-Xms512m", "-Xmx512m"}, // about the heap of a task manager of the default size
		})
		if err != nil {
			return sample{}, err
		}
		used, err := job.Wait()
		return sample{
			startup: job.Running.Sub(job.Launched), startCPU: job.StartupCPU,
			wall: used.Ended.Sub(job.Running), cpu: used.CPU, peakMiB: float64(used.PeakRSS) / (1 << 20),
		}, err
	}}
}

// exportSQL gives the sink the batches that franz-go makes by default; Java's are a sixtieth of the size.
func (r *rig) exportSQL(ctx context.Context, w workload, source, target, broker string) (string, error) {
	plan, err := w.writePlan(r.dir, source, target)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, r.binary, "sql", plan, "--dialect", "flink", "--until-caught-up", "--compacted=false",
		"--brokers", broker, "--registry", r.registryURL())
	var complaint strings.Builder
	cmd.Stderr = &complaint
	script, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &complaint)
	}
	const compression = "'properties.compression.type' = 'snappy',"
	before, after, found := strings.Cut(string(script), compression)
	if !found {
		return "", errors.New("the exported sink does not use snappy, as the other contenders do")
	}
	return before + compression + " 'properties.batch.size' = '1000000', 'properties.linger.ms' = '10'," + after, nil
}

// printFlink prints the start-up that Flink's other figures leave out, and how migrate compares.
func printFlink(migrate, flink series) {
	times := func(f figure) string { return fmt.Sprintf("%.2f", migrate.median(f)/flink.median(f)) }
	printTable("Against Flink", []string{"", "median"}, [][]string{
		{"records a second, migrate over Flink", times(thousandsPerSecond)},
		{"records a CPU-second, migrate over Flink", times(thousandsPerCPUSecond)},
		{"peak memory, migrate over Flink", times(peakMemory)},
		{"Flink's start-up, seconds", flink.spread(func(s sample) float64 { return s.startup.Seconds() }, 1)},
		{"Flink's start-up, CPU seconds", flink.spread(func(s sample) float64 { return s.startCPU.Seconds() }, 1)},
	})
}
