// Package registrytest gives a test the sandbox's registry, with ways to fill it and to put faults in front of it.
package registrytest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"

	"github.com/migrate/migrate/pipeline/sandbox/memregistry"
)

// Interceptor sees a request before the registry does, and reports whether it has answered it.
type Interceptor func(http.ResponseWriter, *http.Request) (answered bool)

// Server is a registry behind interceptors. It is an [http.Handler].
type Server struct {
	t        testing.TB
	registry *memregistry.Registry
	listener *httptest.Server

	mu           sync.Mutex
	interceptors []Interceptor
}

// New returns an empty registry that does not listen, for a test that serves it in its own way.
func New(t testing.TB) *Server {
	return &Server{t: t, registry: memregistry.New()}
}

// Start serves an empty registry on loopback until the test ends.
func Start(t testing.TB) *Server {
	s := New(t)
	s.listener = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

// URL is the registry's address.
func (s *Server) URL() string { return s.listener.URL }

// Close stops listening. It may be called twice.
func (s *Server) Close() { s.listener.Close() }

// Intercept adds an interceptor, after those that there are.
func (s *Server) Intercept(i Interceptor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interceptors = append(s.interceptors, i)
}

// ClearInterceptors removes them all.
func (s *Server) ClearInterceptors() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interceptors = nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	interceptors := s.interceptors
	s.mu.Unlock()
	for _, intercept := range interceptors {
		if intercept(w, r) {
			return
		}
	}
	s.registry.ServeHTTP(w, r)
}

// Do sends a request past the interceptors. A body that is a string is sent as it is, and any other as JSON.
func (s *Server) Do(method, path string, body any) (status int, answer []byte) {
	s.t.Helper()
	encoded, err := json.Marshal(body)
	if err != nil {
		s.t.Fatalf("%s %s: %v", method, path, err)
	}
	if text, ok := body.(string); ok {
		encoded = []byte(text)
	}
	recorder := httptest.NewRecorder()
	s.registry.ServeHTTP(recorder, httptest.NewRequest(method, path, bytes.NewReader(encoded)))
	return recorder.Code, recorder.Body.Bytes()
}

// Must is Do for a request that has to succeed.
func (s *Server) Must(method, path string, body any) []byte {
	s.t.Helper()
	status, answer := s.Do(method, path, body)
	if status != http.StatusOK {
		s.t.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	return answer
}

// Register sends the body of a registration, such as {"schema": …}, and returns the id.
func (s *Server) Register(subject string, body any) int {
	s.t.Helper()
	var answer struct{ ID int }
	if err := json.Unmarshal(s.Must(http.MethodPost, "/subjects/"+url.PathEscape(subject)+"/versions", body), &answer); err != nil {
		s.t.Fatalf("registering under %s: %v", subject, err)
	}
	return answer.ID
}

// SubjectExists reports whether a subject has a live version.
func (s *Server) SubjectExists(subject string) bool {
	s.t.Helper()
	status, _ := s.Do(http.MethodGet, "/subjects/"+url.PathEscape(subject)+"/versions", nil)
	return status == http.StatusOK
}
