package schema

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/format/codec"
)

const (
	money   = `{"type":"record","name":"Money","namespace":"shop","fields":[{"name":"cents","type":"long"}]}`
	address = `{"type":"record","name":"shop.Address","fields":[{"name":"fee","type":"Money"}]}`
	order   = `{"type":"record","name":"shop.Order","fields":[{"name":"to","type":"Address"},{"name":"total","type":"Money"}]}`
)

func write(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestReferencesSurviveFiles(t *testing.T) {
	moneyRef := codec.Source{Name: "shop.Money", Text: money}
	for _, name := range []string{"shop.Address", "../odd name"} {
		s, err := Parse("", codec.Source{Text: order, Refs: []codec.Source{{Name: name, Text: address, Refs: []codec.Source{moneyRef}}, moneyRef}})
		if err != nil {
			t.Fatal(err)
		}
		files := s.Files("order.avsc")
		for file := range files {
			if !filepath.IsLocal(file) || !strings.HasPrefix(file, "order.avsc") {
				t.Errorf("%s lies outside the schema's own files", file)
			}
		}
		again, err := ReadFile(filepath.Join(write(t, files), "order.avsc"))
		if err != nil || again.Fingerprint() != s.Fingerprint() {
			t.Errorf("with a reference named %q: %v", name, err)
		}
	}
}

func TestRead(t *testing.T) {
	reply, _ := json.Marshal(map[string]any{"subject": "s", "id": 3, "schema": money})
	dir := write(t, map[string]string{
		"order.avsc": order, "Address.avsc": address, "shop.Money.avsc": money, "reply.json": string(reply),
		"marked.avsc": "\ufeff" + money, "latin1.avsc": "{\n\"doc\":\"\xe9\"}", "money.txt": money, "cut.avsc": "{\n  \"type\": ",
		"alone/order.avsc": order,
	})
	for file, want := range map[string]string{
		"order.avsc": "", "reply.json": "", "marked.avsc": "",
		"latin1.avsc":      "latin1.avsc:2: the file is neither UTF-8",
		"money.txt":        "end it in .avsc",
		"cut.avsc":         "cut.avsc:2:",
		"gone.avsc":        "cannot read",
		"alone/order.avsc": "Address",
	} {
		_, err := ReadFile(filepath.Join(dir, file))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}

func TestCarriageReturnsEndComments(t *testing.T) {
	dir := write(t, map[string]string{"m.proto": "// orders\rsyntax = \"proto3\";\rmessage M { // one\r int32 a = 1; }\r"})
	s, err := ReadFile(filepath.Join(dir, "m.proto"))
	if err != nil {
		t.Fatal(err)
	}
	if roots := s.Document.Roots(); len(roots) != 1 || roots[0] != "M" {
		t.Errorf("got the messages %q", roots)
	}
}
