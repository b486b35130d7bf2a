// Package memregistry is a schema registry in memory, which answers as Confluent's does with its
// enterprise features on: contexts, data contracts, compatibility, modes, deletes and data keys.
//
// It parses and compares schemas with this project's formats. It has no users, paging or schema
// linking, runs no rule, and generates no key. Its GUIDs are not those that Confluent's would give.
package memregistry

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
)

// maxBody bounds a request, in bytes.
const maxBody = 16 << 20

// Registry is an [http.Handler]. It is safe for concurrent use.
type Registry struct {
	routes *http.ServeMux

	mu       sync.Mutex
	subjects map[subject][]*version // oldest first, and never empty
	lastIDs  map[string]int         // by context, of all that ever held a schema
	configs  map[subject]config
	modes    map[subject]string
	keks     map[string]*kek
}

// New returns an empty registry, at the level BACKWARD and in the mode READWRITE.
func New() *Registry {
	r := &Registry{
		routes:   http.NewServeMux(),
		subjects: map[subject][]*version{},
		lastIDs:  map[string]int{defaultContext: 0},
		configs:  map[subject]config{},
		modes:    map[subject]string{},
		keks:     map[string]*kek{},
	}
	const keks = "/dek-registry/v1/keks"
	for pattern, handle := range map[string]handler{
		"GET /{$}":           func(request) (any, error) { return struct{}{}, nil },
		"GET /schemas/types": func(request) (any, error) { return []string{typeJSON, typeProtobuf, typeAvro}, nil },
		"GET /contexts":      func(request) (any, error) { return r.contexts(), nil },

		"GET /schemas":                   r.listSchemas,
		"GET /schemas/ids/{id}":          r.getByID,
		"GET /schemas/ids/{id}/schema":   textOnly(r.getByID),
		"GET /schemas/ids/{id}/subjects": r.listSubjectsOfID,
		"GET /schemas/ids/{id}/versions": r.listVersionsOfID,
		"GET /schemas/guids/{guid}":      r.getByGUID,
		"GET /schemas/guids/{guid}/ids":  r.listIDsOfGUID,

		"GET /subjects":                                           r.listSubjects,
		"GET /subjects/{subject}/metadata":                        r.getByMetadata,
		"GET /subjects/{subject}/versions":                        r.listVersions,
		"GET /subjects/{subject}/versions/{version}":              r.getVersion,
		"GET /subjects/{subject}/versions/{version}/schema":       textOnly(r.getVersion),
		"GET /subjects/{subject}/versions/{version}/referencedby": r.listReferrers,
		"POST /subjects/{subject}":                                r.lookUp,
		"POST /subjects/{subject}/versions":                       r.register,
		"DELETE /subjects/{subject}":                              r.deleteSubject,
		"DELETE /subjects/{subject}/versions/{version}":           r.deleteVersion,

		"POST /compatibility/subjects/{subject}/versions":           r.testCompatibility,
		"POST /compatibility/subjects/{subject}/versions/{version}": r.testCompatibility,

		"GET /config":              r.getConfig,
		"PUT /config":              r.putConfig,
		"DELETE /config":           r.deleteConfig,
		"GET /config/{subject}":    r.getConfig,
		"PUT /config/{subject}":    r.putConfig,
		"DELETE /config/{subject}": r.deleteConfig,
		"GET /mode":                r.getMode,
		"PUT /mode":                r.putMode,
		"GET /mode/{subject}":      r.getMode,
		"PUT /mode/{subject}":      r.putMode,
		"DELETE /mode/{subject}":   r.deleteMode,

		"GET " + keks:                                              r.listKEKs,
		"POST " + keks:                                             r.createKEK,
		"GET " + keks + "/{kek}":                                   r.getKEK,
		"GET " + keks + "/{kek}/deks":                              r.listDEKSubjects,
		"POST " + keks + "/{kek}/deks":                             r.createDEK,
		"POST " + keks + "/{kek}/deks/{subject}":                   r.createDEK,
		"GET " + keks + "/{kek}/deks/{subject}":                    r.getDEK,
		"GET " + keks + "/{kek}/deks/{subject}/versions":           r.listDEKVersions,
		"GET " + keks + "/{kek}/deks/{subject}/versions/{version}": r.getDEK,

		"/": func(request) (any, error) { return nil, refuse(http.StatusNotFound, "HTTP 404 Not Found") },
	} {
		r.routes.Handle(pattern, r.serve(handle))
	}
	return r
}

// ServeHTTP answers a request. A path that begins with /contexts/NAME is the rest of it, in that context.
func (r *Registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	name := defaultContext
	path := req.URL.EscapedPath()
	if rest, ok := strings.CutPrefix(path, "/contexts/"); ok && rest != "" {
		name, rest, _ = strings.Cut(rest, "/")
		path = "/" + rest
	}
	req = req.Clone(context.WithValue(req.Context(), contextKey{}, contextName(unescape(name))))
	req.URL.RawPath = "/" + strings.Trim(path, "/")
	req.URL.Path = unescape(req.URL.RawPath)
	r.routes.ServeHTTP(w, req)
}

// A handler returns what goes into the answer as JSON. It runs with the registry locked.
type handler func(request) (any, error)

// plainText is an answer that is sent as it is.
type plainText string

func (r *Registry) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "application/vnd.schemaregistry.v1+json")
		body, err := r.run(handle, w, req)
		if err != nil {
			refused, ok := errors.AsType[*refusal](err)
			if !ok {
				refused = &refusal{Code: http.StatusInternalServerError, Message: err.Error()}
			}
			w.WriteHeader(refused.status())
			body, _ = json.Marshal(refused) // a number and a string always encode
		}
		_, _ = w.Write(body) // a client that has gone needs no answer
	}
}

func (r *Registry) run(handle handler, w http.ResponseWriter, req *http.Request) ([]byte, error) {
	// The body is read first, so that a slow client holds up no other.
	in, err := readRequest(w, req)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	answer, err := handle(in)
	if err != nil {
		return nil, err
	}
	if text, ok := answer.(plainText); ok {
		return []byte(text), nil
	}
	return json.Marshal(answer)
}

// textOnly answers with the text of the schema that another handler finds.
func textOnly(find handler) handler {
	return func(req request) (any, error) {
		found, err := find(req)
		if err != nil {
			return nil, err
		}
		return plainText(found.(entity).Schema), nil
	}
}
