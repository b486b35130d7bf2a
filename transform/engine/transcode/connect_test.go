package transcode_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/connectjson"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/plan/plantest"
)

func connectStruct(name string, fields ...string) string {
	return fmt.Sprintf(`{"type":"struct","fields":[%s],"optional":false,"name":%q}`, strings.Join(fields, ","), name)
}

var (
	sentAsLong = connectStruct("Order", `{"type":"int64","field":"sent"}`)
	sentAsTime = connectStruct("Order", `{"type":"int64","name":"io.debezium.time.MicroTimestamp","field":"sent"}`)
	orderKey   = connectStruct("Key", `{"type":"int32","field":"id"}`)
)

// startPlan runs a plan whose targets are the files to.avsc and key-to.avsc.
func startPlan(t fataler, p plantest.Plan, valueLines string) *job {
	t.Helper()
	loaded := p.LoadValue(valueLines)
	if !loaded.Valid() {
		t.Fatalf("the plan is invalid: %v", loaded.Findings)
	}
	j := &job{t: t, registry: map[uint32]string{targetID: p.Files["to.avsc"], targetKeyID: p.Files["key-to.avsc"]}}
	ids := []uint32{targetID, targetKeyID}[:len(loaded.Sections())]
	j.runner = must(transcode.Compile(loaded, transcode.Binding{Lookup: j.lookup, OutputIDs: ids})).NewRunner()
	return j
}

func startConnect(t *testing.T) *job {
	return startPlan(t, plantest.Plan{
		Files: map[string]string{
			"v1.connect.json": sentAsLong, "v2.connect.json": sentAsTime, "key.connect.json": orderKey,
			"to.avsc":     plantest.Record("Order", `sent {"type":"long","logicalType":"local-timestamp-micros"}`),
			"key-to.avsc": plantest.Record("Key", "id long"),
		},
		Rest: "key: {from: [key.connect.json], to: key-to.avsc, framing: connect}\n",
	}, "  from: [v1.connect.json, v2.connect.json]\n  to: to.avsc\n  framing: connect\n  steps: [{cast: sent, unit: seconds}]\n")
}

func connectRecord(schema, payload string) *transcode.Record {
	return &transcode.Record{Key: connectjson.Join(orderKey, []byte(`{"id":7}`)), Value: connectjson.Join(schema, []byte(payload))}
}

func TestEachConnectRecordIsReadByItsOwnSchema(t *testing.T) {
	j := startConnect(t)
	for range 2 { // the second time, by the frames that are kept
		for _, tc := range []struct{ schema, version, want string }{
			{sentAsLong, "v1.connect.json", `{"sent":"1970-01-01T00:16:40"}`},
			{sentAsTime, "v2.connect.json", `{"sent":"1970-01-01T00:00:00.001"}`},
			{strings.ReplaceAll(sentAsTime, ",", " , "), "v2.connect.json", `{"sent":"1970-01-01T00:00:00.001"}`},
			{strings.Replace(sentAsTime, "Micro", "", 1), "Connect schema ", `{"sent":"1970-01-01T00:00:01"}`},
		} {
			result := must(j.runner.Apply(t.Context(), connectRecord(tc.schema, `{"sent":1000}`)))
			got, key := string(value.AppendJSON(nil, j.decode(result.Value))), string(value.AppendJSON(nil, j.decode(result.Key)))
			if got != tc.want || key != `{"id":7}` || !strings.HasPrefix(result.Version, tc.version) {
				t.Errorf("%s: got %s, with the key %s, by %s", tc.schema, got, key, result.Version)
			}
		}
	}
}

func TestAConnectSchemaThatThePlanDoesNotFitStopsTheJob(t *testing.T) {
	wider := connectStruct("Order", `{"type":"int64","field":"sent"}`, `{"type":"string","field":"note"}`)
	_, err := startConnect(t).runner.Apply(t.Context(), connectRecord(wider, `{"sent":1,"note":"a"}`))
	if _, ok := errors.AsType[*transcode.UnplannedSchemaError](err); !ok || !strings.Contains(err.Error(), "note") {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsNotAConnectRecordIsARecordError(t *testing.T) {
	j := startConnect(t)
	j.outcome(connectRecord(sentAsLong, `{"sent":1}`))
	for data, want := range map[string]string{
		string(connectjson.Join(sentAsLong, []byte(`{"sent":1},"more":1`))):   `not Connect's object of just a "schema" and a "payload"`,
		string(connectjson.Join(sentAsLong, []byte(`{"sent":1,"more":1}`))):   "unknown",
		string(connectjson.Join(sentAsLong, []byte(`{"sent":"1"}`))):          `sent: "1" is not an integer`,
		string(connectjson.Join(`{"type":"object"}`, []byte(`{"sent":"1"}`))): "record's own schema",
		`{"sent":1}`:               "not Connect's object",
		"order 1":                  "looks like",
		"\x00\x00\x00\x00\x01\x02": "looks like",
		"":                         "is empty",
	} {
		_, err := j.runner.Apply(t.Context(), &transcode.Record{Value: []byte(data)})
		if e, ok := errors.AsType[*transcode.RecordError](err); !ok || !strings.Contains(e.Error()+e.Remedy, want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}

func TestConnectsTwoNullsAreNoKeyOrValue(t *testing.T) {
	nulls := []byte(`{"schema":null,"payload":null}`)
	result := must(startConnect(t).runner.Apply(t.Context(), &transcode.Record{Key: nulls, Value: nulls}))
	if result.Key != nil || result.Value != nil || result.Filtered {
		t.Errorf("got %+v", result)
	}
}

func TestKnownConnectSchemasCostNoAllocation(t *testing.T) {
	j := startConnect(t)
	older, newer := connectRecord(sentAsLong, `{"sent":1}`), connectRecord(sentAsTime, `{"sent":1}`)
	n := testing.AllocsPerRun(10, func() {
		must(j.runner.Apply(context.Background(), older))
		must(j.runner.Apply(context.Background(), newer))
	})
	if n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestASchemaInEachRecordDoesNotFillTheMemory(t *testing.T) {
	j := startConnect(t)
	doc := strings.Repeat("x", 4<<10)
	heapAfter := func(first, last int) int64 {
		for i := first; i < last; i++ {
			schema := connectStruct("Order", fmt.Sprintf(`{"type":"int64","doc":"%d%s","field":"sent"}`, i, doc))
			must(j.runner.Apply(t.Context(), connectRecord(schema, `{"sent":1}`)))
		}
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heapAfter(0, 1)
	// Each schema that is kept takes five times its text, so all of them would take 80 MiB.
	if grown := heapAfter(1, 4000) - before; grown > 40<<20 {
		t.Errorf("the heap grew by %d MiB", grown>>20)
	}
	runtime.KeepAlive(j)
}

// BenchmarkConnectJSON copies the same rows to Avro, with a schema in each and as plain JSON.
func BenchmarkConnectJSON(b *testing.B) {
	var fields, properties, columns, members []string
	for i := range 20 {
		kind := [][4]string{{"int64", "integer", "long", "1769851800123"}, {"string", "string", "string", `"buyer@example.com"`}}[i%2]
		name := fmt.Sprint("column_", i)
		fields = append(fields, fmt.Sprintf(`{"type":%q,"optional":false,"field":%q}`, kind[0], name))
		properties = append(properties, fmt.Sprintf(`%q:{"type":%q}`, name, kind[1]))
		columns = append(columns, name+" ?"+kind[2])
		members = append(members, fmt.Sprintf("%q:%s", name, kind[3]))
	}
	payload, schema := []byte("{"+strings.Join(members, ",")+"}"), connectStruct("Row", fields...)
	files := map[string]string{
		"row.connect.json": schema,
		"row.json":         `{"type":"object","properties":{` + strings.Join(properties, ",") + `}}`,
		"to.avsc":          plantest.Record("Row", columns...),
	}
	for _, side := range []struct {
		name, entry string
		value       []byte
	}{
		{"plain", "  {from: [row.json], to: to.avsc, framing: none}\n", payload},
		{"connect", "  {from: [row.connect.json], to: to.avsc, framing: connect}\n", connectjson.Join(schema, payload)},
	} {
		b.Run(side.name, func(b *testing.B) {
			runner, in := startPlan(b, plantest.Plan{Files: files}, side.entry).runner, &transcode.Record{Value: side.value}
			b.SetBytes(int64(len(side.value)))
			b.ReportAllocs()
			for b.Loop() {
				must(runner.Apply(context.Background(), in))
			}
		})
	}
}
