package registry

import (
	"net/http"
	"testing"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
)

func ref(name, subject string, version int) sr.SchemaReference {
	return sr.SchemaReference{Name: name, Subject: subject, Version: version}
}

func TestReferencesResolveAtTheirPinnedVersions(t *testing.T) {
	f, c := newFake(t)
	money := ref("Money", "money", 1)
	f.seed("money", record("Money", "cents", "long"))
	f.seed("line", record("Line", "price", "Money"), money)
	addresses := []string{record("Address", "fee", "Money"), record("Address", "fee", "Money", "zip", "string")}
	var ids []framing.ID
	for i, address := range addresses {
		f.seed("address", address, money)
		ids = append(ids, f.seed("orders-value", record("Order", "to", "Address", "line", "Line"), ref("Address", "address", i+1), ref("Line", "line", 1)))
	}
	moneyReads := f.answer("GET /subjects/money", 0, 0, "")
	for _, version := range []int{0, 1, 0} {
		text := must(c.Lookup(t.Context(), "orders-value", ids[version]))(t).Text()
		if address := text.References[0]; address.Name != "Address" || address.Text != addresses[version] {
			t.Errorf("order version %d refers to %+v", version+1, address)
		}
	}
	if n := moneyReads.Load(); n != 1 {
		t.Errorf("Money was fetched %d times", n)
	}
	versions := must(c.Versions(t.Context(), "orders-value"))(t)
	if len(versions) != 2 || versions[0].ID != ids[0].Number || versions[1].Text.References[0].Text != addresses[1] {
		t.Errorf("versions = %+v", versions)
	}
	if latest := must(c.Latest(t.Context(), "orders-value"))(t); latest.Version != 2 {
		t.Errorf("latest = %+v", latest)
	}
}

func TestSoftDeletedSchemasStillResolve(t *testing.T) {
	f, c := newFake(t)
	f.seed("money", record("Money", "cents", "long"))
	id := f.seed("orders-value", record("Order", "total", "Money"), ref("Money", "money", 1))
	for _, subject := range []string{"orders-value", "money"} {
		must(c.replicas[0].api.DeleteSubject(t.Context(), subject, sr.SoftDelete))(t)
	}
	must(c.Lookup(t.Context(), "orders-value", id))(t)
	if _, err := c.Versions(t.Context(), "orders-value"); kind(err) != "not found" {
		t.Errorf("versions of a deleted subject: %v", err)
	}
}

func TestLookupIsCached(t *testing.T) {
	f, c := newFake(t)
	id := f.seed("s", `"long"`)
	first := must(c.Lookup(t.Context(), "orders-value", id))(t)
	f.Close()
	if must(c.Lookup(t.Context(), "orders-value", id))(t) != first {
		t.Error("the schema was parsed again")
	}
}

func TestLookupByGUID(t *testing.T) {
	f, c := newFake(t)
	f.seed("s", `"long"`)
	stored := must(c.replicas[0].api.SchemaByVersion(t.Context(), "s", 1))(t)
	if text := must(c.Writer(t.Context(), "orders-value", framing.ID{GUID: uuid.MustParse(stored.GUID)}))(t); text.Text.Text != `"long"` {
		t.Errorf("got %+v", text)
	}
	f.answer("GET /schemas/guids", always, http.StatusNotFound, `{"error_code":404,"message":"HTTP 404 Not Found"}`)
	if _, err := c.Writer(t.Context(), "orders-value", framing.ID{GUID: [16]byte{1}}); kind(err) != "not found" {
		t.Errorf("a registry without GUIDs: %v", err)
	}
	f.answer("GET /schemas/ids", always, http.StatusNotFound, `{"error_code":404,"message":"HTTP 404 Not Found"}`)
	if _, err := c.Writer(t.Context(), "orders-value", framing.ID{GUID: [16]byte{2}}); kind(err) != "outage" {
		t.Errorf("a server that is no registry: %v", err)
	}
}

func TestContextsKeepTheirOwnIDsAndReferences(t *testing.T) {
	f, c := newFake(t)
	f.seed("money", record("Money", "wrong", "long"))
	f.seed("s", `"string"`)
	money := record("Money", "cents", "long")
	f.seed(":.eu:money", money)
	id := f.seed(":.eu:orders-value", record("Order", "total", "Money"), ref("Money", "money", 1))

	byURL := must(newClient(t, f.URL()+"/contexts/.eu").Writer(t.Context(), "orders-value", id))(t).Text
	bySubject := must(c.Latest(t.Context(), ":.eu:orders-value"))(t).Text
	for _, text := range []schema.Text{byURL, bySubject} {
		if len(text.References) != 1 || text.References[0].Text != money {
			t.Errorf("got %+v", text)
		}
	}
}

func TestFaultsOfTheSchemaAreNotFaultsOfTheRecord(t *testing.T) {
	f, c := newFake(t)
	f.answer("GET /schemas/ids/49", always, http.StatusOK, `{"schema":"{\"type\":\"nonsense\"}"}`)
	if _, err := c.Lookup(t.Context(), "orders-value", framing.ID{Number: 49}); kind(err) != "unreadable-schema" {
		t.Errorf("an invalid schema: %v", err)
	}
	f.answer("GET /schemas/ids/50", always, http.StatusOK, `{"subject":"s","schema":"\"A\"","references":[{"name":"A","subject":"gone","version":1}]}`)
	loop := `{"subject":"s","schema":"\"A\"","references":[{"name":"A","subject":"loop","version":1}]}`
	f.answer("GET /schemas/ids/51", always, http.StatusOK, loop)
	f.answer("GET /subjects/loop", always, http.StatusOK, loop)
	for _, id := range []uint32{50, 51} {
		if _, err := c.Lookup(t.Context(), "orders-value", framing.ID{Number: id}); kind(err) != "broken-reference" {
			t.Errorf("schema %d: %v", id, err)
		}
	}
}

func TestDefaultContextCanBeNamed(t *testing.T) {
	f, plain := newFake(t)
	f.seed("s", `"long"`)
	named := newClient(t, f.URL()+"/contexts/./")
	must(named.Latest(t.Context(), "s"))(t)
	if !named.Is(plain) || named.Is(newClient(t, f.URL()+"/contexts/.eu")) {
		t.Error("the default context is not told from another")
	}
}
