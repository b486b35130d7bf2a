package registry_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/migrate/migrate/pipeline/internal/testcluster"
)

func TestSubjectsListsThoseWithThePrefix(t *testing.T) {
	c := testcluster.New(t)
	for _, subject := range []string{"a-y", "b-x", "a-x"} {
		c.Register(subject, `"int"`)
	}
	if got, err := c.Conn.Registry.Subjects(t.Context(), "a-"); err != nil || !slices.Equal(got, []string{"a-x", "a-y"}) {
		t.Errorf("got %v, %v", got, err)
	}
	c.Registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	if got, err := c.Conn.Registry.Subjects(t.Context(), "a-"); err != nil || len(got) > 0 {
		t.Errorf("without the right to list: got %v, %v", got, err)
	}
}
