package avrotest

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"
	hamba "github.com/hamba/avro/v2"
	"pgregory.net/rapid"

	"github.com/migrate/migrate/transform/model/value"
)

// Below maxValueDepth a value ends as soon as the schema lets it.
const maxValueDepth = 5

// Values generates values of the schema.
func (o *Oracle) Values() *rapid.Generator[any] {
	return rapid.Custom(func(t *rapid.T) any {
		rapid.Bool().Draw(t, "unused") // rapid insists on a draw, and a null needs none
		return drawValue(t, o.schema, 0)
	})
}

func drawValue(t *rapid.T, schema hamba.Schema, depth int) any {
	most := 3
	if depth > maxValueDepth {
		most = 0
	}
	switch s := resolved(schema).(type) {
	case *hamba.RecordSchema:
		record := value.Record{}
		for _, f := range s.Fields() {
			record = append(record, value.Member{Name: f.Name(), Value: drawValue(t, f.Type(), depth+1)})
		}
		return record
	case *hamba.ArraySchema:
		items := []any{}
		for range rapid.IntRange(0, most).Draw(t, "items") {
			items = append(items, drawValue(t, s.Items(), depth+1))
		}
		return items
	case *hamba.MapSchema:
		entries := value.Map{}
		for _, key := range rapid.SliceOfNDistinct(rapid.StringN(0, 4, -1), 0, most, rapid.ID).Draw(t, "keys") {
			entries = append(entries, value.Entry{Key: key, Value: drawValue(t, s.Values(), depth+1)})
		}
		return entries
	case *hamba.UnionSchema:
		member := drawBranch(t, s, depth)
		return inUnion(s, member, drawValue(t, member, depth))
	default:
		return drawScalar(t, s)
	}
}

func drawBranch(t *rapid.T, s *hamba.UnionSchema, depth int) hamba.Schema {
	end := slices.IndexFunc(s.Types(), func(member hamba.Schema) bool { return resolved(member).Type() != hamba.Record })
	if depth > maxValueDepth && end >= 0 {
		return s.Types()[end]
	}
	return s.Types()[rapid.IntRange(0, len(s.Types())-1).Draw(t, "branch")]
}

func drawScalar(t *rapid.T, s hamba.Schema) any {
	name := meaning(s)
	switch name {
	case "null":
		return nil
	case "boolean":
		return rapid.Bool().Draw(t, name)
	case "int", "date":
		return fromInteger(name, int64(rapid.Int32().Draw(t, name)))
	case "time-millis", "time-micros":
		return fromInteger(name, rapid.Int64Range(0, 86400e9/step(name)-1).Draw(t, name))
	case "float":
		return orSpecial(t, float64(rapid.Float32().Draw(t, name)))
	case "double":
		return orSpecial(t, rapid.Float64().Draw(t, name))
	case "string":
		// From 64 bytes on, a length takes two bytes.
		return strings.Repeat(rapid.StringN(0, 12, -1).Draw(t, name), rapid.SampledFrom([]int{1, 1, 1, 9}).Draw(t, "times"))
	case "enum":
		return rapid.SampledFrom(s.(*hamba.EnumSchema).Symbols()).Draw(t, name)
	case "uuid":
		return uuid.UUID(drawBytes(t, 16)).String()
	case "bytes", "fixed", "duration":
		return fromBytes(s, drawBytes(t, fixedSize(s)))
	case "decimal":
		return drawDecimal(t, decimalOf(s).Precision(), decimalOf(s).Scale())
	case "big-decimal":
		return drawDecimal(t, 45, rapid.IntRange(-5, 70).Draw(t, "scale"))
	}
	return fromInteger(name, rapid.Int64().Draw(t, name))
}

func orSpecial(t *rapid.T, f float64) float64 {
	return rapid.SampledFrom([]float64{f, f, f, f, f, f, math.Inf(1), math.Inf(-1), math.NaN()}).Draw(t, "special")
}

// drawBytes takes any length if size is -1.
func drawBytes(t *rapid.T, size int) []byte {
	return rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "bytes")
}

func drawDecimal(t *rapid.T, precision, scale int) *apd.Decimal {
	limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(precision)), nil)
	n := fromTwosComplement(drawBytes(t, rapid.IntRange(1, precision/2+1).Draw(t, "size")))
	return newDecimal(n.Rem(n, limit), scale)
}

// Dump renders a plain value so that two are equal exactly if their dumps are. Unlike
// reflect.DeepEqual it takes NaN as equal to itself and ignores how a decimal is stored.
func Dump(v any) string {
	var parts []string
	switch v := v.(type) {
	case value.Record:
		for _, m := range v {
			parts = append(parts, m.Name+": "+Dump(m.Value))
		}
	case value.Map:
		for _, e := range v {
			parts = append(parts, Dump(e.Key)+": "+Dump(e.Value))
		}
	case []any:
		for _, item := range v {
			parts = append(parts, Dump(item))
		}
	case value.Branch:
		parts = []string{v.Name, Dump(v.Value)}
	case string, []byte:
		parts = []string{fmt.Sprintf("%q", v)}
	default:
		parts = []string{fmt.Sprint(v)}
	}
	return fmt.Sprintf("%T(%s)", v, strings.Join(parts, ", "))
}
