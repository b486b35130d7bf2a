package schema

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
)

// object is a JSON Schema with string properties, or with references for those written "name=target".
func object(id string, properties ...string) string {
	var members []string
	for _, p := range properties {
		if name, target, ok := strings.Cut(p, "="); ok {
			members = append(members, fmt.Sprintf(`%q:{"$ref":%q}`, name, target))
		} else {
			members = append(members, fmt.Sprintf(`%q:{"type":"string"}`, p))
		}
	}
	if id != "" {
		id = fmt.Sprintf(`"$id":%q,`, id)
	}
	return `{` + id + `"type":"object","properties":{` + strings.Join(members, ",") + `}}`
}

func addrProto(field string) string {
	return `syntax = "proto3"; message Addr { string ` + field + ` = 1; }`
}

func orderProto(imported string) string {
	return `syntax = "proto3"; import "` + imported + `"; message Order { Addr to = 1; }`
}

// leaves lists the paths of a type's scalars.
func leaves(prefix string, t *model.Type) []string {
	if t.Struct == nil {
		return []string{strings.TrimPrefix(prefix, ".")}
	}
	var paths []string
	for _, f := range t.Struct.Fields {
		paths = append(paths, leaves(prefix+"."+f.Name, f.Type)...)
	}
	return paths
}

func TestAReferenceMeansTheFileThatItNames(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"a path up and down": {map[string]string{
			"events/o.json": object("", "to=../common/addr.json"), "events/addr.json": object("", "wrong"), "common/addr.json": object("", "city"),
		}, "to.city"},
		"a path from the file that holds it": {map[string]string{
			"events/o.json": object("", "to=sub/addr.json"), "events/sub/addr.json": object("", "at=geo.json"),
			"events/geo.json": object("", "wrong"), "events/sub/geo.json": object("", "lat"),
		}, "to.at.lat"},
		"one name for two files": {map[string]string{
			"events/o.json": object("", "to=../common/addr.json", "from=geo.json"), "common/addr.json": object("", "at=geo.json"),
			"events/geo.json": object("", "region"), "common/geo.json": object("", "lat"),
		}, "to.at.lat from.region"},
		"two names for one file": {map[string]string{
			"events/o.json": object("", "from=../common/geo.json", "to=../common/addr.json"), "common/addr.json": object("", "at=geo.json"),
			"common/geo.json": object("", "lat"),
		}, "from.lat to.at.lat"},
		"an escaped name": {map[string]string{
			"events/o.json": object("", "to=my%20addr.json"), "events/my addr.json": object("", "city"),
		}, "to.city"},
		"a URL that a file beside it has as its id": {map[string]string{
			"events/o.json": object("", "to=https://example.com/addr.json"), "events/addr.json": object("https://example.com/addr.json", "city"),
		}, "to.city"},
		"a URL in a tree that mirrors the ids": {map[string]string{
			"events/o.json":    object("https://example.com/events/o.json", "to=https://example.com/common/addr.json"),
			"events/addr.json": object("https://example.com/events/addr.json", "wrong"),
			"common/addr.json": object("https://example.com/common/addr.json", "city"),
		}, "to.city"},
		"an import from the root of the tree": {map[string]string{
			"events/o.proto": orderProto("common/addr.proto"), "events/addr.proto": addrProto("wrong"), "common/addr.proto": addrProto("city"),
		}, "to.city"},
		"an import of the file beside it, from the root": {map[string]string{
			"events/o.proto": orderProto("events/addr.proto"), "events/addr.proto": addrProto("city"),
		}, "to.city"},
	} {
		t.Run(name, func(t *testing.T) {
			main := "events/o" + filepath.Ext(slices.Collect(maps.Keys(c.files))[0])
			s, err := ReadFile(filepath.Join(write(t, c.files), main))
			if err != nil {
				t.Fatal(err)
			}
			root, _ := s.Codec()
			if got := strings.Join(leaves("", root.Type()), " "); got != c.want {
				t.Errorf("got the fields %s, want %s", got, c.want)
			}
			pinned, err := ReadFile(filepath.Join(write(t, s.Files(main)), main))
			if err != nil || pinned.Fingerprint() != s.Fingerprint() {
				t.Errorf("the pinned files hold another schema: %v", err)
			}
		})
	}
}

func TestAFileOfALikeNameIsRefused(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"a path":              {"o.json": object("", "to=../common/addr.json"), "addr.json": object("", "city")},
		"a URL of another id": {"o.json": object("", "to=https://example.com/addr.json"), "addr.json": object("https://example.org/addr.json", "city")},
		"a path in a reference": {
			"o.json": object("", "to=sub/box.json"), "sub/box.json": object("", "at=addr.json"), "addr.json": object("", "city"),
		},
		"an import": {"o.proto": orderProto("no-such-folder/addr.proto"), "addr.proto": addrProto("city")},
	} {
		t.Run(name, func(t *testing.T) {
			extension := filepath.Ext(slices.Collect(maps.Keys(files))[0])
			main := filepath.Join(write(t, files), "o"+extension)
			_, err := ReadFile(main)
			guess, ok := errors.AsType[*GuessError](err)
			if !ok || filepath.Base(guess.Candidate) != "addr"+extension {
				t.Fatalf("got %v", err)
			}
			settled, err := Files{Overlay: map[string]string{guess.Pinned: files["addr"+extension]}}.Read(main)
			if err != nil || settled.Fingerprint() != guess.Schema.Fingerprint() {
				t.Errorf("the remedy does not give the same schema: %v", err)
			}
		})
	}
}

func TestAnImportThatTwoRootsHoldIsRefused(t *testing.T) {
	dir := write(t, map[string]string{
		"a/b/o.proto": orderProto("common/addr.proto"), "a/common/addr.proto": addrProto("city"), "common/addr.proto": addrProto("town"),
	})
	if _, err := ReadFile(filepath.Join(dir, "a/b/o.proto")); err == nil || !strings.Contains(err.Error(), "could be") {
		t.Errorf("got %v", err)
	}
}

// In a registry, two references can pin different versions of a third under one name.
func TestTwoVersionsOfAReferenceSurviveFiles(t *testing.T) {
	geo := func(field string) []codec.Source { return []codec.Source{{Name: "geo.json", Text: object("", field)}} }
	for registryType, src := range map[string]codec.Source{
		"JSON": {Text: object("", "to=addr.json", "from=geo.json"), Refs: append(
			[]codec.Source{{Name: "addr.json", Text: object("", "at=geo.json"), Refs: geo("lat")}}, geo("latitude")...)},
		"PROTOBUF": {Text: `syntax = "proto3"; import "box.proto"; import "addr.proto"; message M { Addr to = 1; }`, Refs: []codec.Source{
			{Name: "box.proto", Text: orderProto("addr.proto"), Refs: []codec.Source{{Name: "addr.proto", Text: addrProto("city")}}},
			{Name: "addr.proto", Text: addrProto("town")},
		}},
	} {
		s, err := Parse(registryType, src)
		if err != nil {
			t.Fatal(err)
		}
		main := "o" + s.Format.Info().Extension
		pinned, err := ReadFile(filepath.Join(write(t, s.Files(main)), main))
		if err != nil || pinned.Fingerprint() != s.Fingerprint() {
			t.Errorf("%s: the pinned files hold another schema: %v", registryType, err)
		}
	}
}
