//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
)

// givesGUIDs reports whether the registry answers a registration with a GUID, as Confluent's does from 8.0.
// Without one, a serializer cannot name a schema in a header.
func (e *env) givesGUIDs() bool {
	e.t.Helper()
	address := e.registry + "/subjects/" + e.name("guid-probe") + "/versions"
	response, err := http.Post(address, "application/vnd.schemaregistry.v1+json", strings.NewReader(`{"schema":"\"null\""}`))
	must(e.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		e.t.Fatalf("POST %s: %s", address, response.Status)
	}
	var answer struct{ GUID string }
	must(e.t, json.NewDecoder(response.Body).Decode(&answer))
	return answer.GUID != ""
}
