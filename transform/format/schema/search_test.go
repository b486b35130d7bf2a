package schema

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// record is an Avro record in the namespace shop, with a field for each "name=type".
func record(name string, fields ...string) string {
	var list []string
	for _, f := range fields {
		field, typ, _ := strings.Cut(f, "=")
		if !strings.HasPrefix(typ, "{") {
			typ = fmt.Sprintf("%q", typ)
		}
		list = append(list, fmt.Sprintf(`{"name":%q,"type":%s}`, field, typ))
	}
	return fmt.Sprintf(`{"type":"record","namespace":"shop","name":%q,"fields":[%s]}`, name, strings.Join(list, ","))
}

func packaged(imported string) string {
	return `syntax = "proto3"; package shop.v1; import "` + imported + `"; message Order { Addr to = 1; }`
}

func boxProto(name, imported string) string {
	return `syntax = "proto3"; import "` + imported + `"; message ` + name + ` { Addr at = 1; }`
}

func TestAFileFindsItsReferencesWhereTheyLie(t *testing.T) {
	type files = map[string]string
	order := record("Order", "to=Addr")
	city, town := record("Addr", "city=string"), record("Addr", "town=string")
	for name, c := range map[string]struct {
		main  string
		paths []string
		files files
		want  string // the fields, or after "!" part of the error
	}{
		"the root that the package implies": {"a/shop/v1/o.proto", nil, files{
			"a/shop/v1/o.proto": packaged("common/addr.proto"), "a/common/addr.proto": addrProto("city"), "common/addr.proto": addrProto("wrong"),
		}, "to.city"},
		"a bare name at that root": {"shop/v1/o.proto", nil, files{"shop/v1/o.proto": packaged("addr.proto"), "addr.proto": addrProto("city")}, "to.city"},
		"one at that root and one beside": {"shop/v1/o.proto", nil, files{
			"shop/v1/o.proto": packaged("addr.proto"), "addr.proto": addrProto("city"), "shop/v1/addr.proto": addrProto("town"),
		}, "!could be"},
		"an import path settles that": {"shop/v1/o.proto", []string{"."}, files{
			"shop/v1/o.proto": packaged("addr.proto"), "addr.proto": addrProto("city"), "shop/v1/addr.proto": addrProto("town"),
		}, "to.city"},
		"an import path elsewhere": {"a/o.proto", []string{"b", "vendor"}, files{
			"a/o.proto": orderProto("common/addr.proto"), "vendor/common/addr.proto": addrProto("city"),
		}, "to.city"},
		"each checkout has its own": {"v1/o.proto", []string{"v2", "v1"}, files{
			"v1/o.proto": orderProto("addr.proto"), "v1/addr.proto": addrProto("city"), "v2/addr.proto": addrProto("wrong"),
		}, "to.city"},
		"the import path of another checkout": {"v1/o.proto", []string{"v2"}, files{
			"v1/o.proto": orderProto("addr.proto"), "v1/addr.proto": addrProto("city"), "v2/addr.proto": addrProto("town"),
		}, "!could be"},
		"an import that goes up, and has another name there": {"a/o.proto", nil, files{
			"a/o.proto":    `syntax = "proto3"; import "../b/addr.proto"; import "../b/box.proto"; message Order { Addr to = 1; Box box = 2; }`,
			"b/addr.proto": addrProto("city"), "b/box.proto": boxProto("Box", "addr.proto"),
		}, "to.city box.at.city"},
		"one import for two files": {"o.proto", nil, files{
			"o.proto":     `syntax = "proto3"; import "a/box.proto"; import "b/bag.proto"; message Order { Box box = 1; Bag bag = 2; }`,
			"a/box.proto": boxProto("Box", "addr.proto"), "a/addr.proto": addrProto("city"),
			"b/bag.proto": boxProto("Bag", "addr.proto"), "b/addr.proto": addrProto("town"),
		}, "!in another file"},

		"a type in a file of any name":     {"o.avsc", nil, files{"o.avsc": order, "postal_address.avsc": city, "junk.avsc": "{"}, "to.city"},
		"a namesake that lacks the type":   {"o.avsc", nil, files{"o.avsc": order, "Addr.avsc": record("Other"), "x.avsc": city}, "to.city"},
		"a type within another":            {"o.avsc", nil, files{"o.avsc": order, "x.avsc": record("Customer", "home="+city)}, "to.city"},
		"its own file before a copy":       {"o.avsc", nil, files{"o.avsc": order, "a.avsc": record("Customer", "home="+town), "b.avsc": city}, "to.city"},
		"two files that differ":            {"o.avsc", nil, files{"o.avsc": order, "a.avsc": city, "b.avsc": town}, "!a.avsc or"},
		"the folder of the namespace":      {"app/o.avsc", nil, files{"app/o.avsc": order, "shop/x.avsc": city}, "to.city"},
		"a type on an import path":         {"app/o.avsc", []string{"lib"}, files{"app/o.avsc": order, "lib/deep/x.avsc": city, "lib/p.avsc.refs/x.avsc": town}, "to.city"},
		"a type that is on no import path": {"app/o.avsc", nil, files{"app/o.avsc": order, "lib/x.avsc": city}, "!unknown type"},
		"two types in one file, and a chain": {"o.avsc", nil, files{
			"o.avsc": record("Order", "to=Addr", "box=Box"), "types.avsc": "[" + city + "," + record("Box", "at=Geo") + "]", "z.avsc": record("Geo", "lat=double"),
		}, "to.city box.at.lat"},

		"an id in a file of any name": {"o.json", nil, files{"o.json": object("", "to=urn:shop:addr"), "x.json": object("urn:shop:addr", "city")}, "to.city"},
		"an id in a folder above": {"spec/a/b/o.json", nil, files{
			"spec/a/b/o.json": object("", "to=https://example.com/2-0/addr.json"), "spec/addr.json": object("https://example.com/2-0/addr.json", "city"),
			"spec/a/addr.json": object("https://example.com/1-0/addr.json", "wrong"),
		}, "to.city"},
		"an id in two files": {"o.json", nil, files{
			"o.json": object("", "to=urn:shop:addr"), "x.json": object("urn:shop:addr", "city"), "y.json": object("urn:shop:addr", "town"),
		}, "!could be"},
		"an id on an import path": {"a/o.json", []string{"lib"}, files{
			"a/o.json": object("", "to=https://example.com/addr"), "lib/deep/x.json": object("https://example.com/addr", "city"),
		}, "to.city"},
		"a path from an import path": {"a/o.json", []string{"lib"}, files{"a/o.json": object("", "to=/common/addr.json"), "lib/common/addr.json": object("", "city")}, "to.city"},
		"a URL whose path the tree has": {"schemas/a/o.json", nil, files{
			"schemas/a/o.json": object("", "to=https://example.com/schemas/b/addr"), "schemas/b/addr": object("", "city"),
		}, "to.city"},
		"a file there with another id": {"schemas/a/o.json", nil, files{
			"schemas/a/o.json": object("", "to=https://example.com/schemas/b/addr"), "schemas/b/addr": object("https://example.org/x", "city"),
		}, "!is not among"},
		"a relative file URL": {"o.json", nil, files{"o.json": object("", "to=file://addr.json"), "addr.json": object("", "city")}, "to.city"},
		"a file that names itself": {"o.json", nil, files{
			"o.json": `{"type":"object","properties":{"to":{"$ref":"file://o.json#/definitions/Addr"}},"definitions":{"Addr":` + object("", "city") + `}}`,
		}, "to.city"},
		"a file that is named by its reference": {"o.json", nil, files{
			"o.json":   `{"type":"object","properties":{"box":{"$ref":"box.json"}},"definitions":{"Addr":` + object("", "city") + `}}`,
			"box.json": object("", "at=o.json#/definitions/Addr"),
		}, "box.at.city"},
		"a JSON Schema with no extension": {"1-0-0", nil, files{"1-0-0": `{"$schema":"http://json-schema.org/draft-07/schema#",` + object("", "city")[1:]}, "city"},
		"Avro IDL":                        {"o.avdl", nil, files{"o.avdl": "protocol Shop {}"}, "!avro-tools.jar idl2schemata"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := write(t, c.files)
			var tree Files
			for _, path := range c.paths {
				tree.ImportPaths = append(tree.ImportPaths, filepath.Join(dir, path))
			}
			s, err := tree.Read(filepath.Join(dir, c.main))
			if fault, refused := strings.CutPrefix(c.want, "!"); refused {
				if err == nil || !strings.Contains(err.Error(), fault) {
					t.Errorf("got %v, want %q", err, fault)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			// A plan's copy has another name, and no import path.
			copied := "copy" + s.Format.Info().Extension
			pinned, err := ReadFile(filepath.Join(write(t, s.Files(copied)), copied))
			if err != nil {
				t.Fatal(err)
			}
			for _, read := range []*Schema{s, pinned} {
				root, _ := read.Codec()
				if got := strings.Join(leaves("", root.Type()), " "); got != c.want {
					t.Errorf("%s has the fields %s, want %s", read.Source.Name, got, c.want)
				}
			}
			if len(s.selfReferences) == 0 && pinned.Fingerprint() != s.Fingerprint() {
				t.Error("the pinned files hold another schema")
			}
		})
	}
}

// A search would bring in a file that the stored fingerprint does not count.
func TestASchemaThatIsWholeSearchesNoFurther(t *testing.T) {
	city := record("Addr", "city=string")
	files := map[string]string{"o.avsc": record("Order", "by=Customer", "to=Addr"), "Customer.avsc": record("Customer", "home="+city)}
	before, err := ReadFile(filepath.Join(write(t, files), "o.avsc"))
	if err != nil {
		t.Fatal(err)
	}
	files["other.avsc"] = city
	after, err := ReadFile(filepath.Join(write(t, files), "o.avsc"))
	if err != nil || after.Fingerprint() != before.Fingerprint() {
		t.Errorf("another file changed the schema: %v", err)
	}
}
