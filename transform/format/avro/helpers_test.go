package avro_test

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/migrate/migrate/transform/format/avro"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
)

// tester is what *testing.T, *testing.B and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parse(t tester, text string, refs ...codec.Source) codec.Root {
	t.Helper()
	doc, err := avro.Format.Parse(codec.Source{Text: text, Refs: refs})
	if err != nil {
		t.Fatalf("parsing %.200s: %v", text, err)
	}
	root, err := doc.Root("")
	if err != nil {
		t.Fatalf("%v", err)
	}
	return root
}

func typeOf(t tester, text string) *model.Type {
	t.Helper()
	return parse(t, text).Type()
}

// record makes a schema whose fields, named a, b, c…, have the given types.
func record(name string, types ...string) string {
	fields := make([]string, len(types))
	for i, typ := range types {
		fields[i] = fmt.Sprintf(`{"name":"%c","type":%s}`, 'a'+i, typ)
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

func array(items string) string { return `{"type":"array","items":` + items + `}` }

func logical(on, name string) string { return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, on, name) }

func debezium(on, name string) string {
	return fmt.Sprintf(`{"type":%q,"connect.name":"io.debezium.%s"}`, on, name)
}

func decimal(precision, scale int) string {
	return fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, precision, scale)
}

func fixedDecimal(size, precision int) string {
	return fmt.Sprintf(`{"type":"fixed","name":"D","size":%d,"logicalType":"decimal","precision":%d}`, size, precision)
}

func enum(symbols string) string { return `{"type":"enum","name":"E","symbols":[` + symbols + `]}` }

const (
	variableScale = `{"type":"record","name":"VariableScaleDecimal","namespace":"io.debezium.data",
		"fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}]}`
	fixedUUID = `{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`
	duration  = `{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`
	tinyInt   = `{"type":"int","connect.type":"int8"}`
)

// doubling is a schema of a few kilobytes whose every value holds 2^levels empty records.
func doubling(levels int, fieldSuffix string) string {
	text := record("R0")
	for i := 1; i <= levels; i++ {
		text = record(fmt.Sprint("R", i), text+fieldSuffix, fmt.Sprintf(`"R%d"%s`, i-1, fieldSuffix))
	}
	return text
}

func unhex(t tester, text string) []byte {
	t.Helper()
	b, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatalf("%v", err)
	}
	return b
}

func read(root codec.Root, payload []byte) (*codec.Tree, codec.Ref, error) {
	tree := new(codec.Tree)
	tree.Reset(payload)
	ref, err := root.Read(tree)
	return tree, ref, err
}

// takeApart makes the writer go through the children of every container, as it does after a plan.
func takeApart(tree *codec.Tree) {
	for i := range tree.Nodes {
		if n := &tree.Nodes[i]; n.Kid != 0 {
			n.State = codec.Parts
		}
	}
}

// rewrite reads a payload as one root, takes it apart if asked, and writes it as another.
func rewrite(t tester, from, to codec.Root, payload []byte, apart bool) []byte {
	t.Helper()
	tree, ref, err := read(from, payload)
	if err != nil {
		t.Fatalf("reading %x: %v", payload, err)
	}
	if apart {
		takeApart(tree)
	}
	out, err := to.Write(nil, tree, ref)
	if err != nil {
		t.Fatalf("writing %x: %v", payload, err)
	}
	return out
}
