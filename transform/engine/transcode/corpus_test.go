package transcode_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/avro/avrotest"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/model/value"
)

func TestCorpusSurvivesReorderedFields(t *testing.T) {
	corpus := os.Getenv("MIGRATE_CORPUS")
	if corpus == "" {
		t.Skip("MIGRATE_CORPUS is not set")
	}
	files := 0
	err := filepath.WalkDir(corpus, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) != ".avsc" {
			return err
		}
		files++
		t.Run(strings.TrimPrefix(path, corpus), func(t *testing.T) {
			text := string(must(os.ReadFile(path)))
			j := start(t, change(text, reverseFields(t, text), ""), false)
			source := must(avrotest.NewOracle(text))
			target := must(avrotest.NewOracle(j.registry[targetID]))
			for seed := range 10 {
				v := source.Values().Example(seed)
				result := must(j.runner.Apply(t.Context(), &transcode.Record{Value: append(framing.Append(nil, 1), source.Encode(v)...)}))
				got, want := avrotest.Dump(reverseMembers(must(target.Decode(result.Value[5:])))), avrotest.Dump(must(source.Decode(source.Encode(v))))
				if got != want {
					t.Fatalf("got  %s\nwant %s", got, want)
				}
			}
		})
		return err
	})
	if err != nil || files == 0 {
		t.Fatalf("%d schemas in the corpus: %v", files, err)
	}
}

func reverseMembers(v any) any {
	switch v := v.(type) {
	case value.Record:
		slices.Reverse(v)
		for i := range v {
			v[i].Value = reverseMembers(v[i].Value)
		}
	case value.Map:
		for i := range v {
			v[i].Value = reverseMembers(v[i].Value)
		}
	case []any:
		for i := range v {
			v[i] = reverseMembers(v[i])
		}
	case value.Branch:
		return value.Branch{Name: v.Name, Value: reverseMembers(v.Value)}
	}
	return v
}

// reverseFields reverses the fields of every record, and moves each type's definition to its new first use.
func reverseFields(t *testing.T, text string) string {
	var root any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&root); err != nil {
		t.Fatal(err)
	}
	r := reorderer{definitions: map[string]map[string]any{}}
	return string(must(json.Marshal(r.define(r.hoist(root, "")))))
}

type reorderer struct{ definitions map[string]map[string]any }

func inNamespace(name, namespace string) string {
	if strings.Contains(name, ".") || namespace == "" {
		return name
	}
	return namespace + "." + name
}

// hoist replaces each named type, defined or referred to, with its full name.
func (r *reorderer) hoist(node any, namespace string) any {
	switch node := node.(type) {
	case string:
		if full := inNamespace(node, namespace); r.definitions[full] != nil {
			return full
		}
	case []any:
		for i := range node {
			node[i] = r.hoist(node[i], namespace)
		}
	case map[string]any:
		name, named := node["name"].(string)
		if named = named && slices.Contains([]any{"record", "error", "enum", "fixed"}, node["type"]); named {
			if own, ok := node["namespace"].(string); ok {
				namespace = own
			}
			name = inNamespace(name, namespace)
			namespace = name[:max(strings.LastIndexByte(name, '.'), 0)]
			node["name"], node["namespace"], r.definitions[name] = name, namespace, node
		}
		eachType(node, func(inner any) any { return r.hoist(inner, namespace) })
		if named {
			return name
		}
	}
	return node
}

func (r *reorderer) define(node any) any {
	if name, ok := node.(string); ok && r.definitions[name] != nil {
		node = r.definitions[name]
		delete(r.definitions, name)
	}
	switch node := node.(type) {
	case []any:
		for i := range node {
			node[i] = r.define(node[i])
		}
	case map[string]any:
		fields, _ := node["fields"].([]any)
		slices.Reverse(fields)
		eachType(node, r.define)
	}
	return node
}

func eachType(node map[string]any, replace func(any) any) {
	for _, key := range []string{"type", "items", "values"} {
		if inner, ok := node[key]; ok {
			node[key] = replace(inner)
		}
	}
	fields, _ := node["fields"].([]any)
	for _, f := range fields {
		f := f.(map[string]any)
		f["type"] = replace(f["type"])
	}
}
