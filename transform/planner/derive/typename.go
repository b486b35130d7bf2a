package derive

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/model"
)

// simpleTypes are those whose name is one word, by the name that a plan gives them.
var simpleTypes = func() map[string]model.Type {
	types := []model.Type{
		{Kind: model.Bool}, {Kind: model.String}, {Kind: model.Bytes}, {Kind: model.UUID}, {Kind: model.Any, Nullable: true},
		{Kind: model.Float, Bits: 32}, {Kind: model.Float, Bits: 64}, {Kind: model.Decimal, Scale: model.AnyScale},
		{Kind: model.Int, Bits: 32, Unsigned: true}, {Kind: model.Int, Bits: 64, Unsigned: true},
		{Kind: model.Date, Unit: model.Days}, {Kind: model.Duration, Unit: model.Millis},
	}
	for _, bits := range []int{8, 16, 32, 64} {
		types = append(types, model.Type{Kind: model.Int, Bits: bits})
	}
	for _, unit := range []model.Unit{model.Millis, model.Micros, model.Nanos} {
		types = append(types, model.Type{Kind: model.Time, Unit: unit},
			model.Type{Kind: model.Timestamp, Unit: unit}, model.Type{Kind: model.Timestamp, Unit: unit, Local: true})
	}
	byName := map[string]model.Type{}
	for _, t := range types {
		byName[t.Base()] = t
	}
	return byName
}()

// otherNames are what Protobuf and Connect call some types.
var otherNames = map[string]string{"bool": "boolean", "int32": "int", "int64": "long", "float32": "float", "float64": "double"}

var (
	decimalName   = regexp.MustCompile(`^decimal *\( *(\d{1,6}) *(?:, *(\d{1,6}) *)?\)$`)
	fixedName     = regexp.MustCompile(`^fixed *\( *([1-9]\d{0,5}) *\)$`)
	enumName      = regexp.MustCompile(`(?i)^enum *\((.*)\)$`)
	containerName = regexp.MustCompile(`(?i)^(array|map) *<(.*)>$`)
)

// maxTypeName bounds how deep a type's name can nest.
const maxTypeName = 10_000

// parseType reads a type's name as a plan's report writes it, such as "nullable decimal(10,2)", or an enum with its symbols.
func parseType(text string) (*model.Type, error) {
	text = strings.TrimSpace(text)
	if len(text) > maxTypeName {
		return nil, fmt.Errorf("the type's name is longer than the limit of %d characters", maxTypeName)
	}
	name := strings.ToLower(text)
	if strings.HasPrefix(name, "nullable ") {
		t, err := parseType(text[len("nullable "):])
		if err == nil {
			t.Nullable = true
		}
		return t, err
	}
	if t, ok := simpleTypes[cmp.Or(otherNames[name], name)]; ok {
		return &t, nil
	}
	if found := decimalName.FindStringSubmatch(name); found != nil {
		return decimalType(number(found[1]), number(found[2]))
	}
	if found := fixedName.FindStringSubmatch(name); found != nil {
		return &model.Type{Kind: model.Bytes, Size: number(found[1])}, nil
	}
	if found := enumName.FindStringSubmatch(text); found != nil {
		return enumType(strings.Split(found[1], ","))
	}
	if found := containerName.FindStringSubmatch(text); found != nil {
		elem, err := parseType(found[2])
		if strings.EqualFold(found[1], "map") {
			return &model.Type{Kind: model.Map, Key: &model.Type{Kind: model.String}, Elem: elem}, err
		}
		return &model.Type{Kind: model.Array, Elem: elem}, err
	}
	return nil, fmt.Errorf("there is no type %q; %s", text, typeHint(name))
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // 0 if there are none
	return n
}

func decimalType(precision, scale int) (*model.Type, error) {
	if precision < 1 || precision > cast.MaxDigits || scale > precision {
		return nil, fmt.Errorf("a decimal has from 1 to %d digits, and no more after its point than in all", cast.MaxDigits)
	}
	return &model.Type{Kind: model.Decimal, Precision: precision, Scale: scale}, nil
}

func enumType(symbols []string) (*model.Type, error) {
	t := &model.Type{Kind: model.Enum}
	for _, symbol := range symbols {
		symbol = strings.TrimSpace(symbol)
		if symbol == "" || slices.Contains(t.Symbols, symbol) {
			return nil, fmt.Errorf("an enum lists each of its symbols once, as in %s", "enum(NEW,PAID)")
		}
		t.Symbols = append(t.Symbols, symbol)
	}
	return t, nil
}

func typeHint(name string) string {
	if _, ok := simpleTypes[name+"-millis"]; ok {
		return fmt.Sprintf("give its unit: %s-millis, %[1]s-micros or %[1]s-nanos", name)
	}
	if name == "integer" {
		return "use int for 32 bits, or long for 64"
	}
	return cmp.Or(finding.Suggest(name, slices.Sorted(maps.Keys(simpleTypes))),
		"use boolean, int, long, float, double, decimal(P,S), string, bytes, uuid, date, timestamp-millis, enum(A,B), array<TYPE> or map<TYPE>")
}
