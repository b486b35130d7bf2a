package transcode_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/plan/plantest"
)

// suiteGroup is one schema of the JSON-Schema-Test-Suite, with its instances.
type suiteGroup struct {
	Description string
	Schema      json.RawMessage
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

func sameJSON(a, b string) bool {
	decode := func(text string) (v any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&v); err != nil {
			return err
		}
		return v
	}
	return reflect.DeepEqual(decode(a), decode(b))
}

func TestIdentityPlansCarryTheValidInstancesOfTheJSONSchemaTestSuite(t *testing.T) {
	checkout := os.Getenv("MIGRATE_JSON_SCHEMA_SUITE")
	if checkout == "" {
		t.Skip("MIGRATE_JSON_SCHEMA_SUITE is not set")
	}
	var carried, refused, remote int
	for _, draft := range []string{"draft7", "draft2020-12"} {
		files, _ := filepath.Glob(filepath.Join(checkout, "tests", draft, "*.json"))
		if len(files) == 0 {
			t.Fatalf("%s has no tests of %s", checkout, draft)
		}
		for _, file := range files {
			var groups []suiteGroup
			if err := json.Unmarshal(must(os.ReadFile(file)), &groups); err != nil {
				t.Fatal(err)
			}
			for _, group := range groups {
				schema := string(group.Schema)
				p := plantest.Plan{From: []string{schema}, To: schema, Extension: ".json"}
				// The suite serves its remote schemas, and its own metaschemas, at this address.
				const server = "http://localhost:1234/"
				if strings.Contains(schema, server) && p.Load().Findings.Has(finding.Error) || filepath.Base(file) == "vocabulary.json" {
					remote++
					t.Logf("needs a remote schema: %s: %s", filepath.Base(file), group.Description)
					continue
				}
				t.Run(draft+"/"+filepath.Base(file)+"/"+group.Description, func(t *testing.T) {
					if findings := p.Load().Findings; findings.Has(finding.Error) {
						t.Fatal(findings)
					}
					apply := payloads(t, p)
					for _, instance := range group.Tests {
						switch got := apply(1, string(instance.Data)); {
						case instance.Valid && sameJSON(got, string(instance.Data)):
							carried++
						case !instance.Valid && strings.HasPrefix(got, "error "):
							refused++
						default:
							t.Errorf("%s (valid: %v): got %s", instance.Description, instance.Valid, got)
						}
					}
				})
			}
		}
	}
	t.Logf("%d valid instances carried, %d invalid ones refused; %d schemas left out", carried, refused, remote)
}
