package main

import (
	"github.com/spf13/cobra"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan"
	"github.com/migrate/migrate/transform/sql"
	"github.com/migrate/migrate/transform/sql/iceberg"
)

func icebergDialect(cmd *cobra.Command) dialect {
	var o iceberg.Options
	var table, from string
	cmd.Flags().StringVar(&table, "table", "", "iceberg: the table's `name` in Spark, such as lake.shop.orders (required)")
	cmd.Flags().StringVar(&from, "from", "", "iceberg: the plan's source `schema` whose fields the table has (default: the last)")
	cmd.Flags().BoolVar(&o.Rewrite, "rewrite", false, "iceberg: replace all rows, and keep no legacy column or view")
	export := func(_ *cobra.Command, plan *plan.Plan) (string, []finding.Finding, error) {
		if table == "" {
			return "", nil, usageErrorf("--dialect iceberg needs --table, such as --table lake.shop.orders")
		}
		var err error
		if o.Table, err = iceberg.ParseTable(table); err != nil {
			return "", nil, usageError{err}
		}
		if refused := sql.CheckValues(plan); refused != nil {
			return "", refused, nil
		}
		if o.Source, err = iceberg.SourceNamed(plan, from); err != nil {
			return "", nil, usageError{err}
		}
		script, refused := iceberg.Export(plan, o)
		return script, refused, nil
	}
	return dialect{flags: []string{"table", "from", "rewrite"}, export: export}
}
