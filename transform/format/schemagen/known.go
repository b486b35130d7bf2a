package schemagen

import (
	"github.com/migrate/migrate/transform/engine/reshape"
	"github.com/migrate/migrate/transform/format/connect"
	"github.com/migrate/migrate/transform/model"
)

// StandsForJSON reports whether t is a record such as google.protobuf.Struct, which is how its format stores JSON.
func (t *Type) StandsForJSON() bool {
	return t.isSourceRecord() && reshape.HoldsJSON(t.Source)
}

// StandsForDecimal reports whether t is a record such as Debezium's VariableScaleDecimal.
func (t *Type) StandsForDecimal() bool {
	if !t.isSourceRecord() {
		return false
	}
	form := reshape.OfParts(t.Source)
	return form != nil && form.Means.Kind == model.Decimal
}

func (t *Type) isSourceRecord() bool {
	return t.Kind == model.Record && t.Record.Source != nil && !t.Record.Edited
}

// HasConnectName reports whether the type's annotation is one of Kafka Connect's or Debezium's names.
func (t *Type) HasConnectName() bool {
	_, known := connect.Annotate(t.Type, t.Annotation, nil)
	return known
}

// UnboundedNote is the Note of a JSON integer in a format whose integers have 64 bits.
const UnboundedNote = "a JSON integer has no bound, and one beyond 64 bits is a record error; for those, --cast it to decimal(38,0)"
