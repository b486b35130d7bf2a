//go:build e2e

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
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
	inner := e.name("inner-probe")
	e.tryRegister(inner, `{"schemaType":"JSON","schema":"{\"title\":\"Probe\"}"}`)
	status, answer := e.tryRegister(e.name("outer-probe"), `{"schemaType":"JSON","schema":"{\"$ref\":\"inner.json\"}",
		"references":[{"name":"inner.json","subject":"`+inner+`","version":1}]}`)
	e.checkProbe(status, answer)
	return status == http.StatusOK
}

// takesDescriptors reports whether the registry takes a Protobuf schema as a descriptor in base64.
func (e *env) takesDescriptors() bool {
	e.t.Helper()
	descriptor, err := proto.Marshal(&descriptorpb.FileDescriptorProto{
		Name: new("probe.proto"), Syntax: new("proto3"), MessageType: []*descriptorpb.DescriptorProto{{Name: new("Probe")}},
	})
	must(e.t, err)
	body := `{"schemaType":"PROTOBUF","schema":"` + base64.StdEncoding.EncodeToString(descriptor) + `"}`
	status, answer := e.tryRegister(e.name("descriptor-probe"), body)
	e.checkProbe(status, answer)
	return status == http.StatusOK
}

// checkProbe fails the test unless a probe succeeded, or was refused by a registry that the environment names.
// No test may be skipped for the in-memory one.
func (e *env) checkProbe(status int, answer []byte) {
	e.t.Helper()
	lacking := status == http.StatusUnprocessableEntity && os.Getenv("MIGRATE_E2E_REGISTRY") != ""
	if status != http.StatusOK && !lacking {
		e.t.Fatalf("the registry answered %d %s", status, answer)
	}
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
