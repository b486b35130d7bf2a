package load_test

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/migrate/migrate/transform/engine/transcode"
)

const (
	jsonOrderSource = `{"title":"Order","type":"object","additionalProperties":false,"properties":{
		"order_id":{"type":"string","format":"uuid"},
		"customer_id":{"type":"string"},
		"email":{"type":"string","maxLength":254},
		"status":{"enum":["NEW","PAID","SHIPPED","VOID"]},
		"quantity":{"type":"integer","minimum":1},
		"total":{"type":"number","minimum":0},
		"currency":{"type":"string","pattern":"^[A-Z]{3}$"},
		"created_at":{"type":"string","format":"date-time"},
		"gift":{"type":"boolean"},
		"coupon":{"type":["string","null"]},
		"note":{"type":["string","null"]},
		"weight":{"type":"number"},
		"tags":{"type":"array","items":{"type":"string"}},
		"address":{"type":"object","properties":{"street":{"type":"string"},"city":{"type":"string"},"zip":{"type":"string"}},"required":["city"]},
		"items":{"type":"array","minItems":1,"items":{"type":"object",
			"properties":{"sku":{"type":"string"},"qty":{"type":"integer"},"price":{"type":"number"}},"required":["sku","qty"]}}},
		"required":["order_id","customer_id","status","quantity","total","items"]}`

	jsonOrderSteps = `steps: [{rename: quantity, to: item_count}, {rename: 'items[].qty', to: 'items[].count'}, {cast: customer_id},
  {cast: status, symbols: {VOID: CANCELLED}}, {add: region, value: EU}, {drop: coupon}]`

	jsonOrder = `{"order_id":"123e4567-e89b-12d3-a456-426614174000","customer_id":"1042","email":"ada@example.com","status":"VOID",` +
		`"quantity":3,"total":59.97,"currency":"EUR","created_at":"2024-03-01T12:30:00.123Z","gift":false,"coupon":"SPRING","note":null,` +
		`"weight":1.25,"tags":["web","returning"],"address":{"street":"1 Main Street","city":"Lisbon","zip":"1100-148"},` +
		`"items":[{"sku":"MUG-1","qty":2,"price":19.99},{"sku":"CAP-7","qty":1,"price":19.99}]}`
)

var jsonOrderTarget = strings.NewReplacer(
	`"quantity"`, `"item_count"`, `"qty"`, `"count"`, `"VOID"`, `"CANCELLED"`,
	`"customer_id":{"type":"string"}`, `"customer_id":{"type":"integer"}`,
	`"coupon":{"type":["string","null"]}`, `"region":{"type":"string"}`,
).Replace(jsonOrderSource)

func parseJSON(t testing.TB, text string) any {
	v, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// jsonOrderThroughMaps returns the plan as one would write it with encoding/json and the validator.
func jsonOrderThroughMaps(t testing.TB) func() []byte {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft7)
	if err := compiler.AddResource("test:///target", parseJSON(t, jsonOrderTarget)); err != nil {
		t.Fatal(err)
	}
	target := compiler.MustCompile("test:///target")
	rename := func(object map[string]any, from, to string) {
		object[to] = object[from]
		delete(object, from)
	}
	return func() []byte {
		order := parseJSON(t, jsonOrder).(map[string]any)
		rename(order, "quantity", "item_count")
		for _, item := range order["items"].([]any) {
			rename(item.(map[string]any), "qty", "count")
		}
		id, err := strconv.ParseInt(order["customer_id"].(string), 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		order["customer_id"], order["region"] = id, "EU"
		if order["status"] == "VOID" {
			order["status"] = "CANCELLED"
		}
		delete(order, "coupon")
		if err := target.Validate(order); err != nil {
			t.Fatal(err)
		}
		out, err := json.Marshal(order)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
}

func jsonOrderThroughPlan(t testing.TB) func() []byte {
	job, ctx := newJSONJob(t, jsonOrderSteps, jsonOrderSource, jsonOrderTarget), t.Context()
	record := &transcode.Record{Value: jsonFrame(1, jsonOrder)}
	return func() []byte {
		result, err := job.runner.Apply(ctx, record)
		if err != nil {
			t.Fatal(err)
		}
		return result.Value[5:]
	}
}

func TestJSONOrderPlanAgreesWithMapsAndAllocatesNothing(t *testing.T) {
	plan := jsonOrderThroughPlan(t)
	if got, want := string(plan()), string(jsonOrderThroughMaps(t)()); !reflect.DeepEqual(parseJSON(t, got), parseJSON(t, want)) {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if allocs := testing.AllocsPerRun(100, func() { plan() }); allocs != 0 {
		t.Errorf("%v allocations a record", allocs)
	}
}

func BenchmarkJSONToJSON(b *testing.B) {
	run := func(prepare func(testing.TB) func() []byte) func(*testing.B) {
		return func(b *testing.B) {
			convert := prepare(b)
			b.SetBytes(int64(len(jsonOrder)))
			b.ReportAllocs()
			for b.Loop() {
				convert()
			}
		}
	}
	b.Run("plan", run(jsonOrderThroughPlan))
	b.Run("maps", run(jsonOrderThroughMaps))
}
