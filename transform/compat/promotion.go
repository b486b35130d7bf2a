package compat

import (
	"github.com/migrate/migrate/transform/model"
)

// IcebergPromotes reports whether a scalar column can change its type in place, in every version of the table format.
func IcebergPromotes(from, to *model.Type) bool {
	return refuseRetyping(change{old: place{typ: from}, new: place{typ: to}}, iceberg{version: 2}.column) == ""
}
