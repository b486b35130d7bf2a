package main

import (
	"github.com/spf13/cobra"

	"github.com/migrate/migrate/transform"
)

func icebergDialect(cmd *cobra.Command) dialect {
	var o transform.IcebergOptions
	cmd.Flags().StringVar(&o.Table, "table", "", "iceberg: the table's `name` in Spark, such as lake.shop.orders (required)")
	cmd.Flags().StringVar(&o.From, "from", "", "iceberg: the plan's source `schema` whose fields the table has (default: the last)")
	cmd.Flags().BoolVar(&o.Rewrite, "rewrite", false, "iceberg: replace all rows, and keep no legacy column or view")
	export := func(_ *cobra.Command, plan *transform.Plan) (string, []transform.Finding, error) {
		if o.Table == "" {
			return "", nil, usageErrorf("--dialect iceberg needs --table, such as --table lake.shop.orders")
		}
		script, refused, err := plan.IcebergSQL(o)
		if err != nil {
			return "", nil, usageErrorf("%v", err) // the plan is ready, so a flag is wrong
		}
		return script, refused, nil
	}
	return dialect{flags: []string{"table", "from", "rewrite"}, export: export}
}
