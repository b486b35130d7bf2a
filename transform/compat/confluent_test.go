package compat

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/schema"
)

// registryExample is one entry of a diff-*.json file in Confluent's Schema Registry.
type registryExample struct {
	Description         string
	Old                 json.RawMessage `json:"original_schema"`
	New                 json.RawMessage `json:"update_schema"`
	OldImports          []exampleImport `json:"original_dependencies"`
	NewImports          []exampleImport `json:"update_dependencies"`
	Compatible          bool
	CompatibleIfLenient *bool `json:"compatible_lenient"`
}

type exampleImport struct{ Name, Dependency string }

func readRegistryExamples(t *testing.T, file string) []registryExample {
	text, err := os.ReadFile(file)
	if err == nil {
		text, err = hujson.Standardize(text) // some have trailing commas
	}
	var examples []registryExample
	if err == nil {
		err = json.Unmarshal(text, &examples)
	}
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return examples
}

func parseExample(t *testing.T, folder, format string, written json.RawMessage, imports []exampleImport) *schema.Schema {
	src := codec.Source{Name: "example", Text: string(written)}
	if format == protobuf {
		if err := json.Unmarshal(written, &src.Text); err != nil {
			t.Fatal(err)
		}
	}
	if strings.HasSuffix(src.Text, ".proto") {
		text, err := os.ReadFile(filepath.Join(folder, src.Text))
		if err != nil {
			t.Fatal(err)
		}
		src.Text = string(text)
	}
	for _, imported := range imports {
		// Those that have no text are built in.
		if imported.Dependency != "" {
			src.Refs = append(src.Refs, codec.Source{Name: imported.Name, Text: imported.Dependency})
		}
	}
	return parsed(t, format, src)
}

func TestVerdictsAreThoseOfConfluentsExamples(t *testing.T) {
	checkout := os.Getenv("MIGRATE_SCHEMA_REGISTRY")
	if checkout == "" {
		t.Skip("MIGRATE_SCHEMA_REGISTRY is not set")
	}
	agreed := 0
	for format, module := range map[string]string{jsonType: "json-schema-provider", protobuf: "protobuf-provider"} {
		files, _ := filepath.Glob(filepath.Join(checkout, module, "src/test/resources/diff-*.json"))
		if len(files) == 0 {
			t.Fatalf("%s has no examples in %s", checkout, module)
		}
		for _, file := range files {
			for _, e := range readRegistryExamples(t, file) {
				t.Run(module+"/"+filepath.Base(file)+"/"+e.Description, func(t *testing.T) {
					old := parseExample(t, filepath.Dir(file), format, e.Old, e.OldImports)
					new := parseExample(t, filepath.Dir(file), format, e.New, e.NewImports)
					verdicts := map[Options]bool{{}: e.Compatible}
					if e.CompatibleIfLenient != nil {
						verdicts[Options{Lenient: true}] = *e.CompatibleIfLenient
					} else if format == jsonType {
						verdicts[Options{Lenient: true}] = e.Compatible
					}
					for options, want := range verdicts {
						if checkedSchemas(t, options, old, new).Allows(backward) == want {
							agreed++
						} else {
							t.Errorf("with %+v the registry says %v\n%s\n%s", options, want, old.Source.Text, new.Source.Text)
						}
					}
				})
			}
		}
	}
	t.Logf("%d verdicts agree", agreed)
}
