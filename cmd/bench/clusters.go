package main

import (
	"context"
	"os"
	"strings"
)

// clustersSuite copies one source within its cluster and to a second one, by turns.
func clustersSuite(ctx context.Context, r *rig) error {
	other, err := startRig(ctx, r.settings)
	defer other.close()
	if err != nil {
		return err
	}
	other.topics = 1000 // a job is named as its target, and one name must not have a state on both clusters
	s, err := r.fill(ctx, orders(0), r.records, partitions)
	if err != nil {
		return err
	}
	defer r.deleteTopic(ctx, s.topic)

	targets := []*rig{r, other}
	contenders := []contender{r.migrateRun("one cluster", s.workload), r.migrateRunTo(other, s.workload)}
	results := make([]series, len(contenders))
	for range r.runs {
		for i, c := range contenders {
			measured, err := targets[i].copyOnce(ctx, s, r.broker, c, func(target string) error { return targets[i].check(ctx, s, target, c.want) })
			if err != nil {
				return err
			}
			results[i].name = c.name
			results[i].samples = append(results[i].samples, measured)
		}
	}
	printSeries(s.describe("orders"), results)
	return nil
}

func (r *rig) migrateRunTo(other *rig, w workload) contender {
	return contender{name: "two clusters", want: w.want, run: func(ctx context.Context, s *source, target, broker string) (sample, error) {
		plan, err := w.writePlan(r.dir, s.topic, target)
		if err != nil {
			return sample{}, err
		}
		text, err := os.ReadFile(plan)
		if err != nil {
			return sample{}, err
		}
		across := strings.Replace(string(text), "target:\n", "target:\n  cluster: other\n", 1)
		if err := os.WriteFile(plan, []byte(across), 0o600); err != nil {
			return sample{}, err
		}
		return r.migrate(ctx, broker, "run", plan, "--until-caught-up", "--target-brokers", other.broker, "--target-registry", other.registryURL())
	}}
}
