package model

import (
	"fmt"
	"strings"
)

// String names the type as messages show it: "decimal(10,2)", "nullable long".
func (t *Type) String() string {
	if t.Nullable && t.Kind != Null {
		return "nullable " + t.Base()
	}
	return t.Base()
}

// Base names the type without its nullability, as the `to` of a cast does.
func (t *Type) Base() string {
	switch t.Kind {
	case Int:
		return t.intName()
	case Float:
		if t.Bits == 32 {
			return "float"
		}
		return "double"
	case Decimal:
		return t.decimalName()
	case Bytes:
		if t.Size > 0 {
			return fmt.Sprintf("fixed(%d)", t.Size)
		}
	case Time:
		return "time-" + t.Unit.String()
	case Timestamp:
		if t.Local {
			return "local-timestamp-" + t.Unit.String()
		}
		return "timestamp-" + t.Unit.String()
	case Array:
		return "array<" + t.Elem.String() + ">"
	case Map:
		if t.Key.Kind != String {
			return "map<" + t.Key.String() + "," + t.Elem.String() + ">"
		}
		return "map<" + t.Elem.String() + ">"
	case Union:
		names := make([]string, len(t.Branches))
		for i, b := range t.Branches {
			names[i] = b.BranchName()
		}
		return "union<" + strings.Join(names, ",") + ">"
	default:
	}
	return t.Kind.String()
}

func (t *Type) intName() string {
	switch {
	case t.Unsigned:
		return fmt.Sprintf("uint%d", t.Bits)
	case t.Bits == 64:
		return "long"
	case t.Bits == 32:
		return "int"
	}
	return fmt.Sprintf("int%d", t.Bits)
}

func (t *Type) decimalName() string {
	switch {
	case t.Scale == AnyScale && t.Precision == 0:
		return "decimal"
	case t.Scale == AnyScale:
		return fmt.Sprintf("decimal(%d,*)", t.Precision)
	case t.Precision == 0:
		return fmt.Sprintf("decimal(*,%d)", t.Scale)
	}
	return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
}

var kindNames = [...]string{
	Null: "null", Bool: "boolean", Int: "integer", Float: "float", Decimal: "decimal", String: "string",
	Bytes: "bytes", UUID: "uuid", Enum: "enum", Date: "date", Time: "time", Timestamp: "timestamp",
	Duration: "duration", Any: "any", Record: "record", Array: "array", Map: "map", Union: "union",
}

func (k Kind) String() string { return kindNames[k] }
