package main

import (
	"context"
	"fmt"
	"os"
)

// newKeys gives each order a longer key, and so another partition.
const newKeys = `key:
  from: plain:string
  to: plain:string
  steps:
    - set: $
      expr: '"order/" + $key'
    - drop: $
`

func rekeyedSuite(ctx context.Context, r *rig) error {
	var results []series
	for _, records := range []int{r.records * 2 / 5, r.records * 2} {
		verified, err := r.verifyRekeyed(ctx, records)
		if err != nil {
			return err
		}
		results = append(results, series{fmt.Sprint("verify, ", records), []sample{verified}})
	}
	printSeries("A job with new keys, at five times the records, one run each", results)
	return nil
}

// verifyRekeyed fails if verify finds a fault.
func (r *rig) verifyRekeyed(ctx context.Context, records int) (sample, error) {
	s, err := r.fill(ctx, orders(0), records, partitions)
	if err != nil {
		return sample{}, err
	}
	defer r.deleteTopic(ctx, s.topic)
	target, err := r.newTopic(ctx, partitions)
	if err != nil {
		return sample{}, err
	}
	defer r.deleteTopic(ctx, target)
	plan, err := s.writePlan(r.dir, s.topic, target)
	if err != nil {
		return sample{}, err
	}
	text, err := os.ReadFile(plan)
	if err != nil {
		return sample{}, err
	}
	if err := os.WriteFile(plan, append(text, newKeys...), 0o600); err != nil {
		return sample{}, err
	}
	if _, err := r.migrate(ctx, r.broker, "run", plan, "--until-caught-up"); err != nil {
		return sample{}, err
	}
	verified, err := r.migrate(ctx, r.broker, "verify", plan)
	verified.records = records
	return verified, err
}
