package datum

import (
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/value"
)

// UndeclaredError is the record error for a member that would be lost.
func UndeclaredError(name string) error {
	return &codec.DataError{
		Value:  value.Show(name),
		Reason: "is a field that the source schema does not declare, and the target has no place for it",
		Remedy: "declare it in the schemas, or set `unknown: drop`",
	}
}

// CheckDeclared fails if a value from ReadWhole has a record with undeclared members in it.
func CheckDeclared(v any) error {
	var err error
	switch v := v.(type) {
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			err = CheckDeclared(v[i])
		}
	case value.Map:
		for i := 0; i < len(v) && err == nil; i++ {
			err = CheckDeclared(v[i].Value)
		}
	case value.Record:
		declared, marker := CutUndeclared(v)
		if marker != nil {
			return UndeclaredError(marker.Name)
		}
		for i := 0; i < len(declared) && err == nil; i++ {
			err = CheckDeclared(declared[i].Value)
		}
	case value.Branch:
		err = CheckDeclared(v.Value)
	}
	return err
}

// CutUndeclared divides a record into its fields and the member that stands for the undeclared ones, if any.
func CutUndeclared(r value.Record) (value.Record, *value.Member) {
	if last := len(r) - 1; last >= 0 {
		if _, marks := r[last].Value.(value.Undeclared); marks {
			return r[:last], &r[last]
		}
	}
	return r, nil
}
