package connect

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

// loginEcho is a registry whose one subject is the user that asked.
func loginEcho(t *testing.T) string {
	return serve(t, nil, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, _, _ := r.BasicAuth()
		fmt.Fprintf(w, "[%q]", "user "+user)
	}))
}

func TestTargetGetsNoCredentialOfTheSource(t *testing.T) {
	_, config := newBroker(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "app", secret), kfake.ClusterID("old"))
	_, other := newBroker(t, kfake.ClusterID("new"))
	config.Registry = loginEcho(t)
	config.File = writeFile(t, []byte(useSASL+"\nsasl.mechanism=PLAIN\nsasl.username=app\nsasl.password="+secret+"\nbasic.auth.user.info=source:"+secret))
	source, err := Open(t.Context(), config)
	check(t, err)
	defer source.Close()

	otherRegistry := loginEcho(t)
	login := writeFile(t, []byte("basic.auth.user.info=target:"+secret))
	for name, c := range map[string]struct {
		config Config
		want   string
	}{
		"nothing":                      {Config{}, "old user source"},
		"other brokers":                {Config{Brokers: other.Brokers, Registry: otherRegistry}, "new user "},
		"only another registry":        {Config{Registry: otherRegistry, File: login}, "old user target"},
		"a shared registry":            {Config{Brokers: other.Brokers, Registry: config.Registry}, "new user source"},
		"a shared registry, own login": {Config{Brokers: other.Brokers, Registry: config.Registry, File: login}, "new user target"},
	} {
		target, err := source.OpenTarget(t.Context(), c.config)
		check(t, err)
		subjects, err := target.Registry.Subjects(t.Context(), "")
		check(t, err)
		if got := target.ID + " " + strings.Join(subjects, ","); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		target.Close()
	}

	for want, config := range map[string]Config{
		"names no brokers and no registry":                                      {File: login},
		"the target: broker address 1 is not host:port; check --target-brokers": {Brokers: []string{"a:port"}},
	} {
		if _, err := source.OpenTarget(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
