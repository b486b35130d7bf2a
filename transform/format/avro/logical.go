package avro

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	hamba "github.com/hamba/avro/v2"

	"github.com/migrate/migrate/transform/model"
)

// annotation is a logicalType or a connect.name, with the type that it must stand on.
type annotation struct {
	name string
	on   hamba.Type
}

const (
	connect  = "org.apache.kafka.connect.data."
	debezium = "io.debezium."

	uuidSize     = 16
	durationSize = 12
)

var logicalTypes = map[annotation]model.Type{
	{"big-decimal", hamba.Bytes}:           {Kind: model.Decimal, Scale: model.AnyScale},
	{"uuid", hamba.String}:                 {Kind: model.UUID},
	{"date", hamba.Int}:                    {Kind: model.Date, Unit: model.Days},
	{"time-millis", hamba.Int}:             {Kind: model.Time, Unit: model.Millis},
	{"time-micros", hamba.Long}:            {Kind: model.Time, Unit: model.Micros},
	{"timestamp-millis", hamba.Long}:       {Kind: model.Timestamp, Unit: model.Millis},
	{"timestamp-micros", hamba.Long}:       {Kind: model.Timestamp, Unit: model.Micros},
	{"timestamp-nanos", hamba.Long}:        {Kind: model.Timestamp, Unit: model.Nanos},
	{"local-timestamp-millis", hamba.Long}: {Kind: model.Timestamp, Unit: model.Millis, Local: true},
	{"local-timestamp-micros", hamba.Long}: {Kind: model.Timestamp, Unit: model.Micros, Local: true},
	{"local-timestamp-nanos", hamba.Long}:  {Kind: model.Timestamp, Unit: model.Nanos, Local: true},
}

// connectTypes leaves out ZonedTime, which stays a string: the model has no time of day with an offset.
var connectTypes = map[annotation]model.Type{
	{connect + "Date", hamba.Int}:                    {Kind: model.Date, Unit: model.Days},
	{connect + "Time", hamba.Int}:                    {Kind: model.Time, Unit: model.Millis},
	{connect + "Timestamp", hamba.Long}:              {Kind: model.Timestamp, Unit: model.Millis},
	{debezium + "time.Date", hamba.Int}:              {Kind: model.Date, Unit: model.Days},
	{debezium + "time.Time", hamba.Int}:              {Kind: model.Time, Unit: model.Millis, Elapsed: true},
	{debezium + "time.MicroTime", hamba.Long}:        {Kind: model.Time, Unit: model.Micros, Elapsed: true},
	{debezium + "time.NanoTime", hamba.Long}:         {Kind: model.Time, Unit: model.Nanos, Elapsed: true},
	{debezium + "time.Timestamp", hamba.Long}:        {Kind: model.Timestamp, Unit: model.Millis, Local: true},
	{debezium + "time.MicroTimestamp", hamba.Long}:   {Kind: model.Timestamp, Unit: model.Micros, Local: true},
	{debezium + "time.NanoTimestamp", hamba.Long}:    {Kind: model.Timestamp, Unit: model.Nanos, Local: true},
	{debezium + "time.MicroDuration", hamba.Long}:    {Kind: model.Duration, Unit: model.Micros},
	{debezium + "time.NanoDuration", hamba.Long}:     {Kind: model.Duration, Unit: model.Nanos},
	{debezium + "time.ZonedTimestamp", hamba.String}: {Kind: model.Timestamp, Unit: model.Nanos},
	{debezium + "time.IsoTimestamp", hamba.String}:   {Kind: model.Timestamp, Unit: model.Nanos},
	{debezium + "time.IsoDate", hamba.String}:        {Kind: model.Date, Unit: model.Days},
	{debezium + "time.IsoTime", hamba.String}:        {Kind: model.Time, Unit: model.Nanos},
	{debezium + "time.Interval", hamba.String}:       {Kind: model.Duration, Unit: model.Nanos},
	{debezium + "data.Uuid", hamba.String}:           {Kind: model.UUID},
}

var smallInts = map[annotation]model.Type{
	{"int8", hamba.Int}:  {Kind: model.Int, Bits: 8},
	{"int16", hamba.Int}: {Kind: model.Int, Bits: 16},
}

var primitives = map[hamba.Type]struct {
	model.Type
	layout layout
	size   int
}{
	hamba.Boolean: {model.Type{Kind: model.Bool}, layoutBoolean, 0},
	hamba.Int:     {model.Type{Kind: model.Int, Bits: 32}, layoutInt, 0},
	hamba.Long:    {model.Type{Kind: model.Int, Bits: 64}, layoutLong, 0},
	hamba.Float:   {model.Type{Kind: model.Float, Bits: 32}, layoutFixed, 4},
	hamba.Double:  {model.Type{Kind: model.Float, Bits: 64}, layoutFixed, 8},
	hamba.Bytes:   {model.Type{Kind: model.Bytes}, layoutBytes, 0},
	hamba.String:  {model.Type{Kind: model.String}, layoutBytes, 0},
}

// primitive takes the first meaning that is valid: that of the logical type, that of Connect's
// annotations, or the plain one, to which the specification says an invalid logical type falls back.
func primitive(s *hamba.PrimitiveSchema) *model.Type {
	plain := primitives[s.Type()]
	stored := declared(withLayout(plain.Type, plain.layout, plain.size), s.Type(), s)
	t, ok := logicalDecimal(s)
	if !ok {
		t, ok = logicalTypes[annotation{logicalName(s), s.Type()}]
	}
	t.Annotation = logicalName(s)
	if !ok {
		t, ok = connectType(s)
		t.Annotation = cmp.Or(property(s, "connect.name"), property(s, "connect.type"))
	}
	if !ok {
		return unhonoured(stored, s)
	}
	t.Stored, t.Wire = stored, stored.Wire
	return &t
}

func fixed(s *hamba.FixedSchema) *model.Type {
	stored := declared(withLayout(model.Type{Kind: model.Bytes, Size: s.Size()}, layoutFixed, s.Size()), s.Type(), s)
	// hamba forgets the sign bit, and so allows some sizes a digit too many.
	digits := int(float64(8*s.Size()-1) * math.Log10(2))
	var t model.Type
	switch decimal, ok := logicalDecimal(s); {
	case ok && decimal.Precision <= digits:
		t = decimal
	case logicalName(s) == "uuid" && s.Size() == uuidSize:
		t = model.Type{Kind: model.UUID}
	case logicalName(s) == "duration" && s.Size() == durationSize:
		t = model.Type{Kind: model.Duration, Unit: model.Millis, Extent: durationExtent}
	default:
		return unhonoured(stored, s)
	}
	t.Stored, t.Wire, t.Annotation = stored, stored.Wire, logicalName(s)
	return &t
}

// unhonoured marks a plain type whose logical type is one of the specification's, but not valid where it stands.
func unhonoured(t *model.Type, s logicalSchema) *model.Type {
	name := logicalName(s)
	needs := map[string]string{
		"decimal":  "bytes or a fixed that is large enough, a precision from 1, and a scale from 0 to the precision",
		"uuid":     "a string or a fixed of 16 bytes",
		"duration": "a fixed of 12 bytes",
	}[name]
	for known := range logicalTypes {
		if known.name == name && needs == "" {
			needs = "the type " + string(known.on)
		}
	}
	if needs != "" {
		t.Annotation, t.Unhonoured = name, "it needs "+needs
	}
	return t
}

type logicalSchema interface {
	hamba.LogicalTypeSchema
	hamba.PropertySchema
}

// logicalName also finds the logical types that hamba does not know, which it leaves as properties.
func logicalName(s logicalSchema) string {
	if known := s.Logical(); known != nil {
		return string(known.Type())
	}
	return property(s, "logicalType")
}

func property(s hamba.PropertySchema, name string) string {
	text, _ := s.Prop(name).(string)
	return text
}

func logicalDecimal(s logicalSchema) (model.Type, bool) {
	d, ok := s.Logical().(*hamba.DecimalLogicalSchema)
	if !ok {
		return model.Type{}, false
	}
	return model.Type{Kind: model.Decimal, Precision: d.Precision(), Scale: d.Scale()}, d.Precision() <= maxDigits
}

func connectType(s *hamba.PrimitiveSchema) (model.Type, bool) {
	name := annotation{property(s, "connect.name"), s.Type()}
	if name == (annotation{connect + "Decimal", hamba.Bytes}) {
		return connectDecimal(s)
	}
	if t, ok := connectTypes[name]; ok {
		return t, true
	}
	t, ok := smallInts[annotation{property(s, "connect.type"), s.Type()}]
	return t, ok
}

func connectDecimal(s *hamba.PrimitiveSchema) (model.Type, bool) {
	parameters, _ := s.Prop("connect.parameters").(map[string]any)
	scale, err := strconv.Atoi(fmt.Sprint(parameters["scale"]))
	if err != nil || scale < 0 || scale > maxDigits {
		return model.Type{}, false
	}
	precision, err := strconv.Atoi(fmt.Sprint(parameters["connect.decimal.precision"]))
	if err != nil || precision < 1 || precision > maxDigits {
		precision = 64 // what Confluent's converter assumes
	}
	return model.Type{Kind: model.Decimal, Precision: max(precision, scale), Scale: scale}, true
}

// variableScaleLayout reports whether a record is Debezium's VariableScaleDecimal, and how it lies.
func variableScaleLayout(s *hamba.RecordSchema) (layout, bool) {
	const name = debezium + "data.VariableScaleDecimal"
	fields := s.Fields()
	if unescape(s.FullName()) != name && property(s, "connect.name") != name || len(fields) != 2 {
		return layoutRecord, false
	}
	scale, unscaled, order := fields[0], fields[1], layoutScaled
	if scale.Name() != "scale" {
		scale, unscaled, order = unscaled, scale, layoutScaleLast
	}
	return order, scale.Name() == "scale" && scale.Type().Type() == hamba.Int && unscaled.Name() == "value" && unscaled.Type().Type() == hamba.Bytes
}
