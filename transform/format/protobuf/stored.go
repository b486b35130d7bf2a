package protobuf

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

var (
	calendarExtent = &model.Extent{First: firstSecond, Last: lastSecond}
	durationExtent = &model.Extent{First: -longestDuration, Last: longestDuration}
)

// storedType reads a well-known message of type t without the rules that a producer may have
// broken: a time as the JSON of its fields, and a number without its declared width or scale.
func (w *wellKnown) storedType(descriptor protoreflect.MessageDescriptor, t *model.Type) *model.Type {
	l := *layoutOf(t)
	switch {
	case t.IsTime():
		l.decode, l.encode = w.fieldsDecoder(descriptor), nil
		return &model.Type{Kind: model.Any, Wire: &l}
	case w.name == decimalName:
		d := &decimal{wellKnown: w, typ: value.DecimalType}
		l.decode, l.encode = d.decode, d.encode
		return &model.Type{Kind: model.Decimal, Scale: model.AnyScale, Wire: &l}
	case t.Stored != nil: // a wrapper of a small integer
		plain := &wellKnown{name: w.name, parts: []*layout{layoutOf(t.Stored)}}
		l.decode, l.encode = plain.decodeWrapper, plain.encodeWrapper
		return &model.Type{Kind: model.Int, Bits: t.Stored.Bits, Wire: &l}
	}
	return nil
}

func (w *wellKnown) fieldsDecoder(descriptor protoreflect.MessageDescriptor) func([]byte, *value.Scalar) error {
	var names []string
	for fd := range each(descriptor.Fields()) {
		names = append(names, string(fd.Name()))
	}
	return func(span []byte, v *value.Scalar) error {
		numbers := w.integers(span)
		fields := make(value.Record, len(names))
		for i, name := range names {
			fields[i] = value.Member{Name: name, Value: numbers[i]}
		}
		v.Bytes = value.AppendJSON(nil, fields)
		return nil
	}
}
