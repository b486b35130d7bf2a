//go:build e2e

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

// givesGUIDs reports whether the registry answers a registration with a GUID, as Confluent's does from 8.0.
// Without one, a serializer cannot name a schema in a header.
func (e *env) givesGUIDs() bool {
	e.t.Helper()
	status, answer := e.tryRegister(e.name("guid-probe"), `{"schema":"\"null\""}`)
	var registered struct{ GUID string }
	if status != http.StatusOK || json.Unmarshal(answer, &registered) != nil {
		e.t.Fatalf("the registry answered %d %s", status, answer)
	}
	return registered.GUID != ""
}

// takesJSONReferences reports whether a JSON Schema in the registry can refer to another. In Karapace it cannot.
func (e *env) takesJSONReferences() bool {
	e.t.Helper()
	const karapaceHasNone = `"error_code":44302`
	inner := e.name("inner-probe")
	e.tryRegister(inner, `{"schemaType":"JSON","schema":"{\"type\":\"string\"}"}`)
	status, answer := e.tryRegister(e.name("outer-probe"), `{"schemaType":"JSON","schema":"{\"$ref\":\"inner.json\"}",
		"references":[{"name":"inner.json","subject":"`+inner+`","version":1}]}`)
	if status != http.StatusOK && !strings.Contains(string(answer), karapaceHasNone) {
		e.t.Fatalf("the registry answered %d %s", status, answer)
	}
	return status == http.StatusOK
}

func (e *env) tryRegister(subject, body string) (status int, answer []byte) {
	e.t.Helper()
	response, err := http.Post(e.registry+"/subjects/"+subject+"/versions", "application/vnd.schemaregistry.v1+json", strings.NewReader(body))
	must(e.t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	must(e.t, err)
	return response.StatusCode, answer
}
