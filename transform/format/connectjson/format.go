// Package connectjson is the codec.Format for what Kafka Connect's JsonConverter writes by default:
// {"schema": …, "payload": …}. A schema file holds the first member, and a Root reads the second.
//
// No registry holds such a schema, so the format is only a source. It writes payloads for a plan's examples.
package connectjson

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/jsonschema"
	"github.com/migrate/migrate/transform/model"
)

// Format is Connect's schemas, with the JSON of their payloads as the encoding.
var Format codec.Format = format{}

type format struct{}

func (format) Info() codec.Info {
	return codec.Info{Name: "Connect JSON", RegistryType: "CONNECT", Extension: ".connect.json"}
}

func (format) Imports(string) []string { return nil }

func (format) Parse(src codec.Source) (codec.Document, error) {
	text := []byte(src.Text)
	typ, err := parse(text)
	if err != nil {
		return nil, err
	}
	var members any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&members); err != nil {
		return nil, err
	}
	canonical, err := json.Marshal(members) // which sorts the members
	if err != nil {
		return nil, err
	}
	return &document{root: &root{typ}, text: src.Text, canonical: string(canonical)}, nil
}

// SameEncoding is false, since no plan writes this format.
func (format) SameEncoding(_, _ *model.Type) bool { return false }

func (format) MemberName(tree *codec.Tree, name codec.Ref) string {
	return jsonschema.Format.MemberName(tree, name)
}

type document struct {
	root            *root
	text, canonical string
}

func (*document) Roots() []string { return []string{""} }

func (d *document) Root(name string) (codec.Root, error) {
	if t := d.root.typ; name != "" && name != t.Name && name != t.ShortName() {
		return nil, fmt.Errorf("a Connect schema describes one type of record, so %q selects nothing; leave it out", name)
	}
	return d.root, nil
}

func (*document) Select([]byte) (root, n int, err error) { return 0, 0, nil }
func (d *document) Canonical() string                    { return d.canonical }

// Text lays out a schema that came on one line, as it does in a record.
func (d *document) Text() string {
	text := bytes.TrimSpace([]byte(d.text))
	const deepest = 64 // beyond this, the margins would be most of the file
	_, tooDeep := new(jsonschema.Tokens).Scan(text, deepest)
	var indented bytes.Buffer
	if tooDeep != nil || bytes.ContainsRune(text, '\n') || json.Indent(&indented, text, "", "  ") != nil {
		return d.text
	}
	return indented.String() + "\n"
}

type root struct{ typ *model.Type }

func (r *root) Type() *model.Type { return r.typ }
func (*root) Selector() []byte    { return nil }

// Conflicts always has one: a registry's consent is a claim, and no registry would give it.
func (*root) Conflicts(codec.Root, codec.Policy) []codec.Conflict {
	return []codec.Conflict{{Message: "no registry holds a Connect schema, so none vouches for its readers"}}
}
