package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/sql/flink"
)

func (a *app) flinkDialect(cmd *cobra.Command) dialect {
	var o flink.Options
	cmd.Flags().BoolVar(&o.Compacted, "compacted", false, "flink: the topic is compacted, so use upsert tables and carry tombstones")
	cmd.Flags().BoolVar(&o.Bounded, "until-caught-up", false, "flink: end the job at what the source holds when it starts")
	export := func(cmd *cobra.Command, plan *plan.Plan) (string, []finding.Finding, error) {
		at, err := a.config.Endpoints()
		if err != nil {
			return "", nil, err
		}
		to, err := a.targetConfig.TargetEndpoints()
		if err != nil {
			return "", nil, err
		}
		if err := job.CheckEndpoints(plan, at, to); err != nil {
			return "", nil, err
		}
		o.Source = flink.Cluster{Brokers: at.Brokers, Registry: at.Registry, Protocol: at.Protocol}
		o.Target = o.Source
		o.Compression = at.Compression
		if to.Brokers != nil {
			o.Target.Brokers = to.Brokers
			o.Target.Protocol = to.Protocol
			o.Compression = to.Compression
		}
		o.Target.Registry = cmp.Or(to.Registry, at.Registry)
		if given := cmd.Flags().Changed; !given("compacted") && (given("brokers") || given("config")) {
			if o.Compacted, err = a.askCompacted(cmd.Context(), plan); err != nil {
				return "", nil, err
			}
		}
		script, refused := flink.Export(plan, o)
		return script, refused, nil
	}
	return dialect{flags: []string{"compacted", "until-caught-up"}, export: export}
}

func (a *app) askCompacted(ctx context.Context, plan *plan.Plan) (bool, error) {
	j, err := a.reach(ctx, plan)
	if err != nil {
		return false, err
	}
	return j.Compacted(ctx)
}
