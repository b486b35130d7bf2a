package main

import (
	"context"
	"testing"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/format/framing"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/plan/load"
)

var workloads = map[string]workload{"orders": orders(0), "expression": ordersWithExpression(), "large": orders(10_000), "wide": wideRows(), "protobuf": protobufOrders()}

// prepare compiles a workload's plan, and makes some of its records.
func prepare(t testing.TB, w workload, count int) (*transcode.Runner, []transcode.Record) {
	path, err := w.writePlan(t.TempDir(), "from", "to")
	if err != nil {
		t.Fatal(err)
	}
	plan, err := load.File(path)
	if err != nil || !plan.Ready() {
		t.Fatal(err, plan)
	}
	program, err := transcode.Compile(plan, transcode.Binding{OutputIDs: []uint32{2}, Lookup: func(context.Context, framing.ID) (*schema.Schema, error) {
		return w.parse(w.source)
	}})
	if err != nil {
		t.Fatal(err)
	}
	records, encode := make([]transcode.Record, count), w.encoder(1)
	for n := range records {
		records[n].Value = encode(n)
	}
	return program.NewRunner(), records
}

func TestWorkloadsBecomeWhatTheCheckWants(t *testing.T) {
	for name, w := range workloads {
		runner, records := prepare(t, w, 50)
		compare, err := newComparer(t.Context(), w.target, w.protobuf)
		if err != nil {
			t.Fatal(err)
		}
		for n := range records {
			result, err := runner.Apply(t.Context(), &records[n])
			if err != nil {
				t.Fatal(err)
			}
			if err := compare(result.Value[5:], w.want(n)); err != nil {
				t.Fatalf("%s, record %d: %v", name, n, err)
			}
			if compare(result.Value[5:], w.want(n+1)) == nil {
				t.Fatalf("%s: record %d passes for the next", name, n)
			}
		}
	}
}

func TestOrdersPlanAllocatesNothing(t *testing.T) {
	runner, records := prepare(t, orders(0), 500)
	allocations := testing.AllocsPerRun(3, func() {
		for n := range records {
			if _, err := runner.Apply(context.Background(), &records[n]); err != nil {
				t.Fatal(err)
			}
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations for %d records", allocations, len(records))
	}
}

func BenchmarkTransform(b *testing.B) {
	for name, w := range workloads {
		b.Run(name, func(b *testing.B) {
			runner, records := prepare(b, w, 20_000) // too many for the processor to learn their branches
			b.ReportAllocs()
			for n := 0; b.Loop(); n++ {
				if _, err := runner.Apply(context.Background(), &records[n%len(records)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
