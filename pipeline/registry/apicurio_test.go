package registry

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/format/framing"
)

func avroNamed(name, fields string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, fields)
}

// startApicurio serves the paths of Apicurio's API v2 that are read. One text was registered twice, so its two series of ids have drifted apart.
func startApicurio(t *testing.T) *Client {
	order := avroNamed("Order", `{"name":"price","type":"Money"}`)
	const refersToMoney = `[{"groupId":null,"artifactId":"shop/money","version":"2","name":"Money"}]`
	answers := map[string]string{
		"/ids/globalIds/1": avroNamed("A", ""), "/ids/contentIds/1": avroNamed("A", ""),
		"/ids/globalIds/2": avroNamed("A", ""), "/ids/contentIds/2": avroNamed("B", ""),
		"/ids/globalIds/3": order, "/ids/globalIds/3/references": refersToMoney,
		"/ids/globalIds/4": order, "/ids/globalIds/4/references": strings.Replace(refersToMoney, `"2"`, `"9"`, 1),
		"/groups/default/artifacts/shop%2Fmoney/versions/2": avroNamed("Money", ""),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path, native := strings.CutPrefix(r.URL.EscapedPath(), apicurioPath)
		series, number, _ := strings.Cut(r.URL.RawQuery, "=")
		switch {
		case !native:
			t.Errorf("%s was asked, whose ids may be of either series", r.URL)
		case path == "/search/artifacts" && answers["/ids/"+series+"s/"+number] != "":
			fmt.Fprint(w, `{"artifacts":[{"id":"x","type":"AVRO"}],"count":1}`)
		case path == "/search/artifacts":
			fmt.Fprint(w, `{"artifacts":[],"count":0}`)
		case answers[path] != "":
			fmt.Fprint(w, answers[path])
		case answers[strings.TrimSuffix(path, "/references")] != "":
			fmt.Fprint(w, "[]")
		default:
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, `{"message":"No version found.","error_code":404,"name":"VersionNotFoundException"}`)
		}
	}))
	t.Cleanup(server.Close)
	return newClient(t, server.URL+"/apis/ccompat/v7")
}

func TestApicuriosIDIsNeverTakenForOneOfItsOtherSeries(t *testing.T) {
	client := startApicurio(t)
	for id, want := range map[framing.ID]string{
		{Number: 1, Apicurio: framing.EitherID}:  "A",
		{Number: 2, Apicurio: framing.EitherID}:  "ambiguous-id",
		{Number: 2, Apicurio: framing.GlobalID}:  "A",
		{Number: 2, Apicurio: framing.ContentID}: "B",
		{Number: 3, Apicurio: framing.EitherID}:  "Order",
		{Number: 3, Apicurio: framing.ContentID}: "not found",
		{Number: 4, Apicurio: framing.GlobalID}:  "broken-reference",
		{Number: 5, Apicurio: framing.EitherID}:  "not found",
	} {
		found, err := client.Lookup(t.Context(), "orders-value", id)
		got := fmt.Sprint(err)
		refusal, refused := errors.AsType[*finding.Refusal](err)
		switch {
		case refused:
			got = refusal.Problems[0].Rule
		case errors.Is(err, ErrNotFound):
			got = "not found"
		case err == nil:
			got = found.RecordName()
		}
		if got != want {
			t.Errorf("%#v: got %s, want %s", id, got, want)
		}
	}
}
