package registry

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/migrate/migrate/pipeline/e2e/registrytest"
	"github.com/migrate/migrate/pipeline/kafka/retry"
	"github.com/migrate/migrate/transform/format/framing"
)

func TestOnlyTheRegistrysOwnAnswerMeansNotFound(t *testing.T) {
	for name, tc := range map[string]struct {
		status     int
		body, want string
	}{
		"the registry":          {404, `{"error_code":40403,"message":"Schema 7 not found"}`, "not found"},
		"a web server":          {404, `<html>Not Found</html>`, "outage"},
		"Kafka Connect":         {404, `{"error_code":404,"message":"HTTP 404 Not Found"}`, "outage"},
		"a login page":          {200, `<html>Sign in</html>`, "outage"},
		"some other JSON":       {200, `{"status":"up"}`, "outage"},
		"HTTP to an HTTPS port": {400, `Client sent an HTTP request to an HTTPS server.`, "outage"},
		"a wrong password":      {401, `{"error_code":401,"message":"Unauthorized"}`, "other"},
		"a missing right":       {403, `{"error_code":40301,"message":"User is denied"}`, "other"},
	} {
		f, c := newFake(t)
		requests := f.answer("GET", always, tc.status, tc.body)
		_, err := c.Lookup(t.Context(), "", framing.ID{Number: 7})
		if kind(err) != tc.want || requests.Load() != 1 || strings.Contains(err.Error(), "<html>") {
			t.Errorf("%s: %q after %d requests, want %q after one: %v", name, kind(err), requests.Load(), tc.want, err)
		}
	}
}

func TestServerThatHangsUpMayBeABroker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hangUp := inProcess(func(*http.Request) (*http.Response, error) { return nil, io.EOF })
		c := must(New(Options{URLs: []string{"http://broker"}, Transport: hangUp}))(t)
		if _, err := c.Subjects(t.Context(), ""); kind(err) != "outage" || !strings.Contains(err.Error(), "as a Kafka broker's port does") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnotherReplicaTakesOver(t *testing.T) {
	sick, _ := newFake(t)
	well, _ := newFake(t)
	sick.answer("GET", always, http.StatusBadGateway, "")
	must(newClient(t, sick.URL(), well.URL()).Lookup(t.Context(), "orders-value", well.seed("s", `"long"`)))(t)
}

func TestRedirectToAnotherServerIsNotFollowed(t *testing.T) {
	f, c := newFake(t)
	other, _ := newFake(t)
	reached := other.answer("GET", 0, 0, "")
	f.answer("GET", always, http.StatusFound, "", "Location", other.URL()+"/subjects")
	if _, err := c.Subjects(t.Context(), ""); kind(err) != "outage" || reached.Load() > 0 {
		t.Errorf("%v, with %d requests to the other server", err, reached.Load())
	}
}

// inProcess serves requests without a socket, so that a test can run on synctest's clock.
type inProcess func(*http.Request) (*http.Response, error)

func (f inProcess) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// onFakeClock runs a test against a registry whose answers take no real time, nor do the pauses between them.
func onFakeClock(t *testing.T, test func(*testing.T, *fake, *Client)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fake{registrytest.New(t), t}
		test(t, f, must(New(Options{URLs: []string{"http://first", "http://second"}, Transport: inProcess(func(r *http.Request) (*http.Response, error) {
			w := httptest.NewRecorder()
			f.ServeHTTP(w, httptest.NewRequestWithContext(r.Context(), r.Method, r.URL.String(), r.Body))
			return w.Result(), r.Context().Err()
		})}))(t))
	})
}

func TestRetryAfterIsHonored(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fake, c *Client) {
		f.answer("GET", 1, http.StatusTooManyRequests, "", "Retry-After", "7")
		began := time.Now()
		must(c.Lookup(t.Context(), "orders-value", f.seed("s", `"long"`)))(t)
		if waited := time.Since(began); waited != 7*time.Second {
			t.Errorf("waited %s", waited)
		}
	})
}

func TestOutageAtStartUpIsReportedSoon(t *testing.T) {
	for name, breakIt := range map[string]func(*fake){
		"failing":      func(f *fake) { f.answer("GET", always, http.StatusInternalServerError, `{"error_code":50001}`) },
		"rate limited": func(f *fake) { f.answer("GET", always, http.StatusTooManyRequests, "", "Retry-After", "60") },
		"silent": func(f *fake) {
			f.Intercept(func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true })
		},
	} {
		onFakeClock(t, func(t *testing.T, f *fake, c *Client) {
			breakIt(f)
			began := time.Now()
			if _, err := c.Subjects(t.Context(), ""); kind(err) != "outage" || time.Since(began) > 15*time.Second {
				t.Errorf("%s: after %s: %v", name, time.Since(began), err)
			}
		})
	}
}

func TestSilentReplicaLeavesTimeForTheNext(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fake, c *Client) {
		f.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.URL.Host == "first" {
				<-r.Context().Done()
			}
			return false
		})
		must(c.Lookup(t.Context(), "orders-value", f.seed("s", `"long"`)))(t)
	})
}

func TestPatientClientWaitsAndSaysWhy(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fake, c *Client) {
		f.answer("GET", 40, http.StatusServiceUnavailable, "")
		f.answer("GET", 10, http.StatusNotFound, "<html>no back end</html>")
		var causes []error
		must(c.Lookup(retry.Patiently(t.Context(), func(err error) { causes = append(causes, err) }), "orders-value", f.seed("s", `"long"`)))(t)
		if len(causes) < 40 || !strings.Contains(causes[0].Error(), "503") || causes[len(causes)-1] != nil {
			t.Errorf("reported %v", causes)
		}

		f.answer("GET", always, http.StatusServiceUnavailable, "")
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if _, err := c.Subjects(retry.Patiently(ctx, func(error) {}), ""); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("when the context ends: %v", err)
		}
	})
}

func TestUnknownIDIsRememberedBriefly(t *testing.T) {
	onFakeClock(t, func(t *testing.T, f *fake, c *Client) {
		requests := f.answer("GET", 0, 0, "")
		for _, id := range []uint32{1, 1, 1, 1 << 31} {
			if _, err := c.Lookup(t.Context(), "orders-value", framing.ID{Number: id}); kind(err) != "not found" || requests.Load() != 1 {
				t.Fatalf("schema %d, after %d requests: %v", id, requests.Load(), err)
			}
		}
		id := f.seed("s", `"long"`)
		time.Sleep(missLife)
		must(c.Lookup(t.Context(), "orders-value", id))(t)
	})
}
