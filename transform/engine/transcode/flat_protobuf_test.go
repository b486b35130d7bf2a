package transcode_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"

	"github.com/migrate/migrate/transform/engine/transcode"
	"github.com/migrate/migrate/transform/plan/plantest"
)

func protobufChange(from, to, steps string) plantest.Plan {
	file := func(fields string) string {
		return `syntax = "proto3"; import "confluent/meta.proto"; import "confluent/type/decimal.proto";
			import "google/protobuf/timestamp.proto"; message M {` + fields + `}`
	}
	p := change(file(from), file(to), steps)
	p.Extension = ".proto"
	return p
}

func numberField(number protowire.Number, n int64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(n)))
}

func bytesField(number protowire.Number, body string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), body))
}

func TestFusedCastsAgreeAtTheirEdgesInProtobuf(t *testing.T) {
	decimalField := func(precision, scale int) string {
		return fmt.Sprintf(`confluent.type.Decimal a = 1 [(confluent.field_meta) = {params: [{key: "precision", value: "%d"}, {key: "scale", value: "%d"}]}];`, precision, scale)
	}
	fields := []string{
		"int32 a = 1;", "uint64 a = 1;", "sint64 a = 1;", "string a = 1;", "google.protobuf.Timestamp a = 1;", decimalField(4, 2), decimalField(12, 4),
	}
	cast := 0
	for _, from := range fields {
		for _, to := range fields {
			step := "cast: a"
			if strings.Contains(from, "Timestamp") != strings.Contains(to, "Timestamp") {
				step += ", unit: nanos"
			}
			p := protobufChange(from, to, step).Load()
			if !p.Valid() {
				continue
			}
			cast++
			w := newTwins(t, p)
			for _, n := range edgeNumbers() {
				unscaled := bytesField(1, string(binary.BigEndian.AppendUint64(nil, uint64(n))))
				for _, payload := range []string{
					numberField(1, n), bytesField(1, fmt.Sprint(n)), bytesField(1, unscaled+numberField(3, 2)),
					bytesField(1, numberField(1, n)+numberField(2, 999_999_999)), bytesField(1, numberField(2, n)),
				} {
					_ = w.compare(t, &transcode.Record{Value: w.frame(w.listed[0], []byte(payload))})
				}
			}
		}
	}
	if cast < 40 {
		t.Fatalf("only %d of the casts exist", cast)
	}
}

func TestFlatAgreesOnProtobufsOwnShapes(t *testing.T) {
	entry := func(key, value string) string { return bytesField(1, bytesField(1, key)+bytesField(2, value)) }
	var manyEntries string
	for i := range 20 {
		manyEntries += entry(fmt.Sprint(i%19), "v")
	}
	long := strings.Repeat("x", 200)
	conditional := protobufChange("message P { int32 x = 1; } P p = 1; repeated string l = 2;", "repeated string l = 20; int64 n = 3;", "drop: p\nset: n, expr: 'len(l)'")
	conditional.Rest = "where: '(p.x ?? 0) != 1'\n"
	for name, c := range map[string]struct {
		plan     plantest.Plan
		payloads []string
	}{
		"two fields for one oneof": {
			protobufChange("optional int32 a = 1; optional int32 b = 2;", "oneof one { int32 a = 1; int32 b = 2; }", ""),
			[]string{numberField(1, 0), numberField(2, 5), numberField(1, 0) + numberField(2, 0)},
		},
		"maps": {
			protobufChange("map<string, string> m = 1; int32 a = 2;", "map<string, string> m = 3; int32 a = 2;", ""),
			[]string{entry("k", long) + entry("é", ""), entry("k", "1") + entry("k", "2"), bytesField(1, bytesField(2, "v")), manyEntries},
		},
		"long messages": {
			protobufChange("message I { string s = 1; } repeated I l = 1;", "message I { string s = 2; } repeated I l = 1;", ""),
			[]string{bytesField(1, bytesField(1, long)) + bytesField(1, "") + bytesField(1, bytesField(1, "a long enough text"))},
		},
		"a condition and an expression": {
			conditional,
			[]string{bytesField(1, numberField(1, 1)), bytesField(1, numberField(1, 2)) + bytesField(2, "a") + bytesField(2, "")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newTwins(t, c.plan.Load())
			var records []*transcode.Record
			for _, payload := range c.payloads {
				in := &transcode.Record{Value: w.frame(w.listed[0], []byte(payload))}
				w.compareFlat(t, in)
				records = append(records, in)
			}
			rapid.Check(t, func(t *rapid.T) { w.compareMutations(t, rapid.SampledFrom(records).Draw(t, "record")) })
		})
	}
}
