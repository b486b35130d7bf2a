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

// servingDescriptors returns the URL of a proxy that answers format=serialized in the registry's place, by
// turning .proto text into a descriptor. Confluent's Python client reads no other form, and asked for it,
// Karapace 6.2 fails on a schema with references, and axonops-schema-registry 0.4 on one with an enum.
func (e *env) servingDescriptors() string {
	e.t.Helper()
	target, err := url.Parse(e.registry)
	must(e.t, err)
	registry, err := sr.NewClient(sr.URLs(e.registry))
	must(e.t, err)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		query := r.In.URL.Query()
		query.Del("format")
		r.Out.URL.RawQuery = query.Encode()
	}}
	proxy.ModifyResponse = func(response *http.Response) error {
		if response.StatusCode != http.StatusOK {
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
	routes := http.NewServeMux()
	routes.Handle("GET /schemas/ids/{id}", proxy)
	routes.Handle("GET /schemas/guids/{guid}", proxy)
	routes.Handle("GET /subjects/{subject}/versions/{version}", proxy)
	routes.Handle("/", httputil.NewSingleHostReverseProxy(target))
	server := httptest.NewServer(routes)
	e.t.Cleanup(server.Close)
	return server.URL
}

func serialize(ctx context.Context, registry *sr.Client, schema *sr.Schema) error {
	if schema.Type != sr.TypeProtobuf {
		return nil
	}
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
