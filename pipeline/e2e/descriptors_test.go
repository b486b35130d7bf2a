//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
)

// servingDescriptors returns the URL of a proxy that adds what the in-memory registry lacks: asked for
// format=serialized, a registry turns .proto text into a descriptor. Confluent's Python client reads no other form.
func (e *env) servingDescriptors() string {
	e.t.Helper()
	target, err := url.Parse(e.registry)
	must(e.t, err)
	registry, err := sr.NewClient(sr.URLs(e.registry))
	must(e.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.StatusCode != http.StatusOK || response.Request.URL.Query().Get("format") != "serialized" {
			return nil
		}
		defer response.Body.Close()
		var reply sr.SubjectSchema
		if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
			return err
		}
		if err := serialize(response.Request.Context(), registry, &reply.Schema); err != nil {
			return err
		}
		body, err := json.Marshal(reply)
		response.Body = io.NopCloser(bytes.NewReader(body))
		response.Header.Del("Content-Length")
		return err
	}
	server := httptest.NewServer(proxy)
	e.t.Cleanup(server.Close)
	return server.URL
}

func serialize(ctx context.Context, registry *sr.Client, schema *sr.Schema) error {
	references := map[string]string{}
	for _, ref := range schema.References {
		imported, err := registry.SchemaByVersion(ctx, ref.Subject, ref.Version)
		if err != nil {
			return err
		}
		references[ref.Name] = imported.Schema.Schema
	}
	file, err := compileProto(ctx, schema.Schema, references)
	if err != nil {
		return err
	}
	descriptor, err := proto.Marshal(protodesc.ToFileDescriptorProto(file))
	schema.Schema = base64.StdEncoding.EncodeToString(descriptor)
	return err
}
