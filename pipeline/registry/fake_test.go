package registry

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/pipeline/e2e/registrytest"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/framing"
)

type fake struct {
	*registrytest.Server
	t *testing.T
}

func newFake(t *testing.T) (*fake, *Client) {
	f := &fake{registrytest.Start(t), t}
	return f, newClient(t, f.URL())
}

func newClient(t *testing.T, urls ...string) *Client {
	return must(New(Options{URLs: urls}))(t)
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// seed adds a version to a subject, which from then on takes any schema.
func (f *fake) seed(subject, text string, refs ...sr.SchemaReference) framing.ID {
	f.t.Helper()
	f.Must("PUT", "/config/"+url.PathEscape(subject), `{"compatibility":"NONE"}`)
	return framing.ID{Number: uint32(f.Register(subject, sr.Schema{Schema: text, References: refs}))}
}

// answer gives a fixed answer to the next requests whose "METHOD path" begins with prefix, and counts all such requests.
func (f *fake) answer(prefix string, times int32, status int, body string, header ...string) *atomic.Int32 {
	var seen atomic.Int32
	f.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.Method+" "+r.URL.Path, prefix) || seen.Add(1) > times {
			return false
		}
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
		return true
	})
	return &seen
}

const always = 1 << 30

// record writes an Avro record from pairs of field name and type.
func record(name string, fields ...string) string {
	var list []string
	for i := 0; i < len(fields); i += 2 {
		list = append(list, fmt.Sprintf(`{"name":%q,"type":%q}`, fields[i], fields[i+1]))
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(list, ","))
}

// kind names the kind of an error, as a caller would tell it.
func kind(err error) string {
	var kinds []string
	if errors.Is(err, ErrNotFound) {
		kinds = append(kinds, "not found")
	}
	if _, ok := errors.AsType[*OutageError](err); ok {
		kinds = append(kinds, "outage")
	}
	if r, ok := errors.AsType[*finding.Refusal](err); ok {
		kinds = append(kinds, r.Problems[0].Rule)
	}
	if err != nil && kinds == nil {
		return "other"
	}
	return strings.Join(kinds, " and ")
}
