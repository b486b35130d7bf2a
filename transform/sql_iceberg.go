package transform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/sql/iceberg"
)

// IcebergOptions say which table to migrate, and how.
type IcebergOptions struct {
	// Table is the name as Spark knows it, such as lake.shop.orders.
	Table string
	// From is the source schema, as the plan names it, whose fields are the table's columns. Empty is the last.
	From string
	// Rewrite replaces all rows, in place of keeping legacy columns behind a view.
	Rewrite bool
}

// IcebergSQL returns Spark SQL that migrates an Iceberg table which is fed from the source topic.
// If parts of the plan have no form in it, there is no script, and the findings name them.
// The error is for a plan that is not ready, or an option that is wrong.
func (p *Plan) IcebergSQL(o IcebergOptions) (string, []Finding, error) {
	table, err := iceberg.ParseTable(o.Table)
	if err != nil {
		return "", nil, err
	}
	if !p.Ready() {
		return "", nil, errors.New(p.File + " is not ready")
	}
	section := p.checked.Values[0]
	source := section.Latest()
	if o.From != "" {
		var names []string
		for _, t := range section.From {
			names = append(names, t.Name)
		}
		i := slices.Index(names, o.From)
		if i < 0 {
			return "", nil, fmt.Errorf("the plan has no source schema %q; use one of %s", o.From, strings.Join(names, ", "))
		}
		source = section.From[i]
	}
	script, findings := iceberg.Export(p.checked, iceberg.Options{Table: table, Source: source, Rewrite: o.Rewrite})
	return script, findings, nil
}
