package memregistry_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/migrate/migrate/pipeline/e2e/registrytest"
)

// TestExchanges plays each file of testdata against a new registry. A line is
//
//	METHOD PATH [BODY] => STATUS [ANSWER]
//
// A body may give its schema as an object, which is sent as a string. The answer need only hold the
// members that are written, and none that is written as null. A code of five digits is an error's.
// The answers follow the source of Confluent's registry, 8.x.
func TestExchanges(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no exchanges: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			registry := registrytest.New(t)
			for i, line := range strings.Split(string(text), "\n") {
				if line == "" || strings.HasPrefix(line, "#") {
					continue
				}
				if status, answer, ok := play(t, registry, line); !ok {
					t.Fatalf("%s:%d: %s\ngot %d %s", file, i+1, line, status, answer)
				}
			}
		})
	}
}

func play(t *testing.T, registry *registrytest.Server, line string) (status int, answer []byte, ok bool) {
	request, expected, _ := strings.Cut(line, " => ")
	method, request, _ := strings.Cut(request, " ")
	path, body, _ := strings.Cut(request, " ")
	status, answer = registry.Do(method, path, withQuotedSchema(body))

	code, want, _ := strings.Cut(expected, " ")
	if len(code) == 5 {
		want = `{"error_code":` + code + `}`
	}
	ok = strconv.Itoa(status) == code[:3] && (want == "" || holds(decode(t, answer), decode(t, []byte(want))))
	return status, answer, ok
}

func withQuotedSchema(body string) any {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(body), &members) != nil || !strings.HasPrefix(string(members["schema"]), "{") {
		return body
	}
	members["schema"] = json.RawMessage(strconv.Quote(string(members["schema"])))
	return members
}

func decode(t *testing.T, text []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		members, ok := got.(map[string]any)
		for name, member := range want {
			ok = ok && holds(members[name], member)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, want, holds)
	}
	return got == want
}
