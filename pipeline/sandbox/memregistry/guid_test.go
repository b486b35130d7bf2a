package memregistry_test

import (
	"encoding/json"
	"testing"

	"github.com/migrate/migrate/pipeline/e2e/registrytest"
)

func TestAGUIDNamesOneContentInEveryContext(t *testing.T) {
	registry := registrytest.New(t)
	guid := func(subject, body string) string {
		var answer struct{ GUID string }
		check(t, json.Unmarshal(registry.Must("POST", "/subjects/"+subject+"/versions", body), &answer))
		return answer.GUID
	}
	guid("first", `{"schema":"\"int\""}`)
	plain := guid(":.eu:a", `{"schema":"\"long\""}`)
	if other := guid("b", `{"schema":"\"long\""}`); other != plain {
		t.Errorf("one schema has the GUIDs %s and %s", plain, other)
	}
	tagged := guid(":.eu:a", `{"schema":"\"long\"","metadata":{"properties":{"owner":"us"}}}`)
	for _, line := range []string{
		`GET /schemas/guids/` + plain + ` => 200 {"schema":"\"long\"","metadata":null}`,
		`GET /schemas/guids/` + plain + `/ids => 200 [{"context":".","id":2},{"context":".eu","id":1}]`,
		`GET /schemas/guids/` + tagged + ` => 200 {"metadata":{"properties":{"owner":"us"}}}`,
		`GET /schemas/guids/00000000-0000-0000-0000-000000000001 => 40403`,
	} {
		if status, answer, ok := play(t, registry, line); !ok {
			t.Errorf("%s\ngot %d %s", line, status, answer)
		}
	}
}
