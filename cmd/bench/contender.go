package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
)

// contender is one way to copy a source.
type contender struct {
	name string
	peer bool // it is a Java program that does migrate's job
	// run copies s to target, an empty topic, through the broker at that address.
	run func(ctx context.Context, s *source, target, broker string) (sample, error)
	// want says what record n must become. It is nil if the values are not migrated.
	want func(n int) map[string]any
}

func (r *rig) plainCopy() contender {
	return contender{name: "plain copy", run: func(ctx context.Context, s *source, target, broker string) (sample, error) {
		self, err := os.Executable()
		if err != nil {
			return sample{}, err
		}
		return measure(ctx, self, plainCopyCommand, broker, s.topic, target, strconv.Itoa(s.records))
	}}
}

func (r *rig) migrateRun(name string, w workload) contender {
	return r.runOfBuild(name, r.binary, w)
}

// builds is migrate run from this checkout, and then from the build that -binary names, if any.
func (r *rig) builds(w workload) []contender {
	contenders := []contender{r.migrateRun(migrateName, w)}
	if r.otherBinary != "" {
		contenders = append(contenders, r.runOfBuild(migrateName+", the other build", r.otherBinary, w))
	}
	return contenders
}

func (r *rig) runOfBuild(name, binary string, w workload) contender {
	return contender{name: name, want: w.want, run: func(ctx context.Context, s *source, target, broker string) (sample, error) {
		plan, err := w.writePlan(r.dir, s.topic, target)
		if err != nil {
			return sample{}, err
		}
		return measure(ctx, binary, "run", plan, "--until-caught-up", "--brokers", broker, "--registry", r.registryURL())
	}}
}

func (r *rig) migrate(ctx context.Context, broker string, args ...string) (sample, error) {
	return measure(ctx, r.binary, append(args, "--brokers", broker, "--registry", r.registryURL())...)
}

// race runs the contenders by turns, so that a slow spell of the machine falls on all of them.
func (r *rig) race(ctx context.Context, s *source, broker string, contenders ...contender) ([]series, error) {
	results := make([]series, len(contenders))
	for round := range r.runs {
		for i, c := range contenders {
			measured, err := r.takeTurn(ctx, s, broker, c, round)
			if err != nil {
				return nil, err
			}
			results[i].name, results[i].samples = c.name, append(results[i].samples, measured)
		}
	}
	return results, nil
}

// takeTurn makes one copy. That of the first round is read back and checked.
func (r *rig) takeTurn(ctx context.Context, s *source, broker string, c contender, round int) (sample, error) {
	measured, err := r.copyOnce(ctx, s, broker, c, func(target string) error {
		if round > 0 {
			return nil
		}
		return r.check(ctx, s, target, c.want)
	})
	if err != nil {
		return sample{}, fmt.Errorf("%s: %w", c.name, err)
	}
	return measured, nil
}

// copyOnce copies to a new topic, which is deleted after a call of then.
func (r *rig) copyOnce(ctx context.Context, s *source, broker string, c contender, then func(target string) error) (sample, error) {
	target, err := r.newTopic(ctx, s.partitions)
	if err != nil {
		return sample{}, err
	}
	defer r.deleteTopic(ctx, target)
	measured, err := c.run(ctx, s, target, broker)
	if err != nil {
		return sample{}, err
	}
	measured.records = s.records
	log.Printf("%s, %d records: %.2f s, %.2f s of CPU, %.0f MiB", c.name, s.records, measured.wall.Seconds(), measured.cpu.Seconds(), measured.peakMiB)
	return measured, then(target)
}
