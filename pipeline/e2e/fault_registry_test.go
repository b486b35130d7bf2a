//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestFaultRegistry(t *testing.T) {
	t.Parallel()
	j := sharedEnv(t).newLiveJob(keptPartitions)
	registry, err := url.Parse(j.from.registry)
	must(t, err)
	healthy := http.HandlerFunc(httputil.NewSingleHostReverseProxy(registry).ServeHTTP)
	answer := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			http.Error(w, http.StatusText(status), status)
		}
	}
	faults := []struct {
		name   string
		serve  http.HandlerFunc
		reason string
	}{
		{"down", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "schema registry"},
		{"slow", func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(6 * time.Second) // longer than a look-up may take in a transaction
			healthy(w, r)
		}, "schema registry is slow"},
		{"throttling", answer(http.StatusTooManyRequests), "schema registry.*429"},
		{"broken", answer(http.StatusInternalServerError), "schema registry.*500"},
		{"unavailable", answer(http.StatusServiceUnavailable), "schema registry.*503"},
	}

	var fault atomic.Pointer[http.HandlerFunc]
	fault.Store(&healthy)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*fault.Load())(w, r) }))
	t.Cleanup(proxy.Close)
	j.from.registry = proxy.URL

	worker := j.worker("a")
	for _, f := range faults {
		t.Log("the registry is", f.name)
		j.flows(worker)
		mark := worker.mark()
		fault.Store(&f.serve)
		// The worker asks only for a schema that it has not met.
		j.traffic.useSchema(strings.Replace(copyOld, `"Order"`, fmt.Sprintf(`"Order","doc":%q`, f.name), 1))
		mark = mark.says(`msg=waiting .*reason=.*` + f.reason)
		fault.Store(&healthy)
		mark.says(`msg="going on"`)
	}
	j.finish(worker)
}
