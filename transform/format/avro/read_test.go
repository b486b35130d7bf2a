package avro_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/engine/datum"
	"github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

var malformedRecords = []struct{ schema, payload, want string }{
	{record("R", `"int"`, `"int"`), "02", "b: is cut short"},
	{record("R", `"int"`), "02 00 00", "2 bytes are left over"},
	{`"null"`, "00", "left over"},
	{`"long"`, "8080", "cut short"},
	{`"long"`, "ffffffffffffffffff02", "longer than 64 bits"},
	{`"long"`, "8080808080808080808000", "longer than 64 bits"},
	{`"int"`, "8080808010", "2147483648 is out of range for an int"},
	{`"int"`, "8180808010 00000000", "-2147483649 is out of range for an int"},
	{`"int"`, "808080808000", "longer than 5 bytes"},
	{`"boolean"`, "02", "2 is not a boolean"},
	{`"boolean"`, "", "cut short"},
	{`"double"`, "00000000000000", "cut short"},
	{`"string"`, "01", "-1 is not a length"},
	{`"string"`, "04 61", "claims more bytes"},
	{`"bytes"`, "feffffffffffffffff01", "claims more bytes"},
	{variableScale, "02", "cut short"},
	{enum(`"A","B"`), "04", "2 is not the index of a symbol"},
	{enum(`"A","B"`), "01", "-1 is not the index of a symbol"},
	{`["null","int"]`, "04", "2 is not a branch"},
	{`["null"]`, "02", "1 is not a branch"},
	{`["int"]`, "8080808020 00", "4294967296 is not a branch"},
	{array(`"int"`), "feffffffffffffffff01 02", "[]: is cut short"},
	{array(`"int"`), "02 02", "cut short"},
	{array(`"int"`), "01 04 02 00", "do not take the size that it claims"},
	{array(`"int"`), "03 02 02 02 00", "do not take the size that it claims"},
	{array(`"int"`), "01 7e 02 00", "claims more bytes"},
	{array(`"int"`), "01 01 02 00", "-1 is not a length"},
	{array(`"int"`), "ffffffffffffffffff01 00 00", "is not a count"},
	{array(`"null"`), "feffffffffffffffff01 00", "limit of 1000000 items"},
	{array(array(record("Empty"))), "04 80897a 00 02 00 00", "limit of 1000000 items"},
	{record("R", `{"type":"map","values":"int"}`), "02 7e", "a{key}: is cut short"},
	{record("R", array(`{"type":"map","values":["null","int",`+record("P", `"boolean"`)+`]}`)), "02 02 00 04 07", "a[]{}<P>.a: 7 is not"},
	{record("R", `"R"`), "", "limit of 1000 levels"},
}

func TestMalformedRecords(t *testing.T) {
	for _, c := range malformedRecords {
		t.Run(c.want, func(t *testing.T) {
			_, _, err := read(parse(t, c.schema), unhex(t, c.payload))
			expectError(t, err, c.want)
			if _, ok := errors.AsType[*codec.DataError](err); !ok {
				t.Errorf("the error is a %T", err)
			}
			// Inside a record and away from the end, the reader tries its quick way first.
			if !strings.Contains(err.Error(), "cut short") && !strings.Contains(c.schema, `"R"`) {
				padded := append(unhex(t, c.payload), make([]byte, 8)...)
				_, _, err = read(parse(t, record("Outer", c.schema, `"double"`)), padded)
				expectError(t, err, c.want)
			}
		})
	}
}

func TestUnusualRecords(t *testing.T) {
	for _, c := range []struct {
		name, schema, payload string
		want                  any
	}{
		{"null root", `"null"`, "", nil},
		{"only null", `["null"]`, "00", nil},
		{"one branch", `["int"]`, "00 02", int64(1)},
		{"null last", `["int","null"]`, "02", nil},
		{"null between", `["int","null","string"]`, "04 00", value.Branch{Name: "string", Value: ""}},
		{"padded varints", `["null","string"]`, "8200 828000 61", "a"},
		{"blocks of both signs", array(`"int"`), "01 02 02 02 04 00", []any{int64(1), int64(2)}},
		{"sized block of nulls", array(`"null"`), "03 00 00", []any{nil, nil}},
	} {
		t.Run(c.name, func(t *testing.T) {
			root, payload := parse(t, c.schema), unhex(t, c.payload)
			for _, payload := range [][]byte{payload, rewrite(t, root, root, payload, true)} {
				got, err := datum.Decode(avro.Format, root, payload)
				expectValue(t, got, err, c.want)
			}
		})
	}
}

func TestRecordsMayNestUpToTheLimit(t *testing.T) {
	root := parse(t, record("List", `["null","List"]`))
	list := func(depth int) []byte { return append(bytes.Repeat([]byte{2}, depth-1), 0) }
	expectBytes(t, rewrite(t, root, root, list(model.MaxDepth), true), list(model.MaxDepth))
	_, _, err := read(root, list(model.MaxDepth+1))
	expectError(t, err, codec.ErrTooDeep.Error())
}

func TestEmptyItemsAreAllowedUpToTheLimit(t *testing.T) {
	root, payload := parse(t, array(`"null"`)), append(binary.AppendVarint(nil, codec.MaxEmptyItems), 0)
	expectBytes(t, rewrite(t, root, root, payload, true), payload)
}

func TestAFewBytesCannotStandForEndlessValues(t *testing.T) {
	_, _, err := read(parse(t, doubling(60, "")), nil)
	expectError(t, err, codec.ErrTooManyValues.Error())
}

func TestUnionTagsOfTwoBytes(t *testing.T) {
	branches := make([]string, 70)
	for i := range branches {
		branches[i] = record(fmt.Sprint("R", i))
	}
	root := parse(t, array("["+strings.Join(branches, ",")+`,"null"]`))
	payload := unhex(t, "04 8a01 8c01 00")
	got, err := datum.Decode(avro.Format, root, payload)
	expectValue(t, got, err, []any{value.Branch{Name: "R69", Value: value.Record{}}, nil})
	expectBytes(t, rewrite(t, root, root, payload, true), payload)
}

func TestTheWriterGivesEachValueTheTagOfItsNewPosition(t *testing.T) {
	from := parse(t, record("R", `["null","int"]`, `["null","int"]`, `"int"`, `["int","string"]`, `["int"]`))
	to := parse(t, record("R", `["int","null"]`, `["int","null"]`, `["null","int"]`, `["null","int","string"]`, `"int"`))
	expectBytes(t, rewrite(t, from, to, unhex(t, "00 0206 08 0200 000a"), true), unhex(t, "02 0006 0208 0400 0a"))
}

func TestTheWriterRefusesANullThatHasNoPlace(t *testing.T) {
	tree, ref, err := read(parse(t, record("R", `"null"`)), nil)
	if err != nil {
		t.Fatal(err)
	}
	takeApart(tree)
	_, err = parse(t, record("R", `"int"`)).Write(nil, tree, ref)
	expectError(t, err, "a: is null")
}
