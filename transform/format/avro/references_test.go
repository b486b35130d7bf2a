package avro_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/format/codec"
)

func source(name, text string, refs ...codec.Source) codec.Source {
	return codec.Source{Name: name, Text: text, Refs: refs}
}

func TestEachSchemaHasItsOwnNames(t *testing.T) {
	order := record("Order", `"Address"`)
	for _, zip := range []string{"int", "string", "int"} {
		root := parse(t, order, source("Address", record("Address", `"`+zip+`"`)))
		if got := root.Type().Struct.Fields[0].Type.Struct.Fields[0].Type.String(); got != zip {
			t.Errorf("got %s, want %s", got, zip)
		}
	}
	_, err := avro.Format.Parse(source("", order))
	expectError(t, err, `unknown type "Address"`)
}

func TestTwoReferencesShareAType(t *testing.T) {
	text := record("pay.Money", `"long"`)
	money := source("Money", text)
	price, tax := record("Price", `"pay.Money"`), record("Tax", `"pay.Money"`)
	respelled := `{"type":"record","namespace":"pay","name":"Money","doc":"Cents","fields":[{"name":"a","type":"long"}]}`
	for name, refs := range map[string][]codec.Source{
		"each refers to it": {source("Price", price, money), source("Tax", tax, money)},
		"listed last":       {source("Tax", tax), source("Price", price), money},
		"each has a copy":   {source("Price", record("Price", text)), source("Tax", record("Tax", respelled))},
	} {
		f := parse(t, record("Order", `"Price"`, `"Tax"`), refs...).Type().Struct.Fields
		if a, b := f[0].Type.Struct.Fields[0].Type, f[1].Type.Struct.Fields[0].Type; a.Name != "pay.Money" || a.Struct != b.Struct {
			t.Errorf("%s: got %s and %s, which are not one type", name, a.Name, b.Name)
		}
	}
}

func TestReferencesThatDisagreeAreRefused(t *testing.T) {
	_, err := avro.Format.Parse(source("", `"Money"`, source("v1", record("Money", `"int"`)), source("v2", record("Money", `"long"`))))
	expectError(t, err, `v2:1:1: the type "Money" differs from its definition in v1`)
}

func TestASchemasOwnDefinitionHidesThatOfAReference(t *testing.T) {
	if got := parse(t, record("A", `"int"`), source("A", record("A"))).Type(); len(got.Struct.Fields) != 1 {
		t.Error("got the reference's definition")
	}
}

func TestAFaultInAReferenceIsNotPlacedInTheSchema(t *testing.T) {
	_, err := avro.Format.Parse(source("", `"A"`, source("a.avsc", record("A", `"nope"`))))
	expectError(t, err, `in the referenced schema a.avsc:1:58: unknown type "nope"`)
	if _, ok := errors.AsType[*codec.SyntaxError](err); ok {
		t.Error("it is a SyntaxError")
	}
}

func TestSharedReferencesAreReadOnce(t *testing.T) {
	src := source("R0", record("R0"))
	for i := 1; i <= 60; i++ {
		inner := fmt.Sprintf(`"R%d"`, i-1)
		src = source("", record(fmt.Sprint("R", i), inner, inner), src, src)
	}
	if got := parse(t, src.Text, src.Refs...).Type(); !avro.Format.SameEncoding(got, typeOf(t, doubling(60, ""))) {
		t.Error("it differs from the same schema in one file")
	}
}
