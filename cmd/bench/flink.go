package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/migrate/migrate/pipeline/e2e/localflink"
)

//go:embed peers/orders.sql
var bareInsert string

// flinkScript makes the script that Flink runs from the one that `migrate sql` exports for a job.
type flinkScript func(exported, job string) (string, error)

func asExported(exported, _ string) (string, error) { return exported, nil }

// withBareCasts keeps the exported settings and tables, and inserts as a person would.
func withBareCasts(exported, job string) (string, error) {
	tables, _, found := strings.Cut(exported, "INSERT INTO")
	if !found {
		return "", errors.New("the exported script has no INSERT to replace")
	}
	return tables + strings.ReplaceAll(bareInsert, "JOB", job), nil
}

// flinkSQL runs the orders' plan, tuned for throughput as Flink's documentation advises.
func (r *rig) flinkSQL(name string, makeScript flinkScript) contender {
	w := orders(0)
	return contender{name: name, peer: true, want: w.want, run: func(ctx context.Context, s *source, target, broker string) (sample, error) {
		exported, err := r.exportSQL(ctx, w, s.topic, target, broker)
		if err != nil {
			return sample{}, err
		}
		script, err := makeScript(exported, target)
		if err != nil {
			return sample{}, err
		}
		job, err := localflink.Start(ctx, localflink.Options{
			Script: script,
			Config: map[string]string{
				"pipeline.object-reuse":            "true",
				"parallelism.default":              strconv.Itoa(peerThreads(s)),
				"execution.buffer-timeout.enabled": "false",
				"restart-strategy.type":            "none",
			},
		})
		if err != nil {
			return sample{}, err
		}
		used, err := job.Wait()
		return sample{wall: used.Ended.Sub(job.Launched), cpu: used.CPU, peakMiB: float64(used.PeakRSS) / (1 << 20)}, err
	}}
}

// exportSQL exports the plan, and gives its tables the peers' client settings.
func (r *rig) exportSQL(ctx context.Context, w workload, source, target, broker string) (string, error) {
	plan, err := w.writePlan(r.dir, source, target)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, r.binary, "sql", plan, "--dialect", "flink", "--until-caught-up", "--compacted=false",
		"--brokers", broker, "--registry", r.registryURL())
	var complaint strings.Builder
	cmd.Stderr = &complaint
	exported, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &complaint)
	}
	script, err := addProperties(string(exported), "'properties.isolation.level' = 'read_committed',", peerConsumer)
	if err != nil {
		return "", err
	}
	return addProperties(script, "'properties.compression.type' = 'snappy',", peerProducer)
}

// addProperties adds client settings to the table that has that option.
func addProperties(script, option string, settings map[string]string) (string, error) {
	before, after, found := strings.Cut(script, option)
	if !found {
		return "", fmt.Errorf("the exported script lacks %s which the other contenders have", option)
	}
	for key, value := range settings {
		option += fmt.Sprintf(" 'properties.%s' = '%s',", key, value)
	}
	return before + option + after, nil
}
