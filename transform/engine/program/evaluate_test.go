package program_test

import (
	"fmt"
	"testing"

	"github.com/migrate/migrate/transform/finding"
)

// A variable keeps an expression from typed steps, and its result from the cast that goes with them.
func TestTypedResultsAreWrittenAsPlainValuesAre(t *testing.T) {
	sources := []struct {
		schema      schemaFile
		expressions []string
		payloads    []string
	}{
		{inAvro(`"long"`), []string{`x + 1`, `x / 8`, `x * 0.25`, `double(x) / 3`, `x > 1`, `x > 1 ? x : nil`, `x > 1 ? x : 0.5`, `timestamp_micros(x + 0)`},
			[]string{avroLong(0), avroLong(7), avroLong(-1000), avroLong(1 << 40), avroLong(1<<63 - 1)}},
		{inAvro(`"string"`), []string{`upper(x)`, `x + ""`, `split(x, "@")[1]`},
			[]string{avroString(""), avroString("a@12"), avroString("a"), avroString("\"é\n"), avroString("\xff"), avroString("2024-02-29")}},
	}
	targets := []schemaFile{
		inAvro(`"int"`), inAvro(`["null","long"]`), inAvro(`"string"`), inAvro(`"bytes"`), inAvro(`"float"`), inAvro(`"boolean"`), inAvro(`["long","string"]`),
		inAvro(`{"type":"enum","name":"E","symbols":["A"]}`), inAvro(logical("long", "timestamp-millis")), inAvro(logical("int", "date")),
		inAvro(`{"type":"bytes","logicalType":"decimal","precision":6,"scale":2}`),
		inJSON(`{}`), inJSON(`{"type":"number"}`), inJSON(`{"type":"string","maxLength":2}`), inJSON(`{"type":"string","format":"date-time"}`),
		inProtobuf("uint32 x = 1"), inProtobuf("optional string x = 1"),
	}
	written := 0
	for _, source := range sources {
		for _, text := range source.expressions {
			for _, target := range targets {
				typed := change{from: source.schema, to: target, steps: fmt.Sprintf("set: x, expr: '%s'", text)}.load()
				general := change{from: source.schema, to: target, steps: fmt.Sprintf("set: x, expr: 'let v = 0; %s'", text)}.load()
				if typed.Findings.Has(finding.Error) {
					continue
				}
				runTyped, runGeneral := compile(typed), compile(general)
				for _, payload := range source.payloads {
					got, err := runTyped([]byte(payload))
					want, wantErr := runGeneral([]byte(payload))
					if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && string(got) != string(want) {
						t.Errorf("%s of %q to %s: got %q, %v; want %q, %v", text, payload, target.text, got, err, want, wantErr)
					}
					if err == nil {
						written++
					}
				}
			}
		}
	}
	if written < 200 {
		t.Errorf("only %d records were written", written)
	}
}

func TestASetOfACommonExpressionAllocatesNothing(t *testing.T) {
	run := compile(change{from: inAvro(`"string"`), to: inAvro(`["null","string"]`), steps: `set: x, expr: 'lower(split(x, "@")[1])'`}.load())
	payload := []byte(avroString("Ada@Example.COM"))
	allocations := testing.AllocsPerRun(10, func() {
		if _, err := run(payload); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
