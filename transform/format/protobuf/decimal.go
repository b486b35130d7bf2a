package protobuf

import (
	"fmt"
	"strconv"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// decimal is confluent.type.Decimal. Each value carries a scale, which need not be
// the one that its field declares; casts rely on the declared one, so values are fitted to it.
type decimal struct {
	*wellKnown
	typ *model.Type
	fit func(*value.Scalar) error // nil if the field declares nothing
}

func newDecimal(w *wellKnown, m meta) (*decimal, error) {
	precision, err := m.number("precision", 0, 0, cast.MaxDigits)
	if err != nil {
		return nil, err
	}
	scale, err := m.number("scale", model.AnyScale, -cast.MaxDigits, cast.MaxDigits)
	if err != nil {
		return nil, err
	}
	t := &model.Type{Kind: model.Decimal, Precision: precision, Scale: scale}
	conversion, err := cast.Find(value.DecimalType, t, cast.Options{})
	return &decimal{wellKnown: w, typ: t, fit: conversion.Apply}, err
}

func (d *decimal) decode(span []byte, v *value.Scalar) error {
	spans := d.split(span)
	scale := d.parts[2].integer(spans[2])
	if !between(scale, -cast.MaxDigits, cast.MaxDigits) {
		return &codec.DataError{
			Value:  strconv.FormatInt(scale, 10),
			Reason: fmt.Sprintf("is beyond the limit of %d for the scale of a decimal", cast.MaxDigits),
		}
	}
	value.SetUnscaled(&v.Decimal, spans[0], int32(scale))
	if d.fit == nil {
		return nil
	}
	if err := d.fit(v); err != nil {
		return misfit(codec.AsDataError(err).Value, d.typ.Base())
	}
	return nil
}

func (d *decimal) encode(dst []byte, v *value.Scalar) ([]byte, error) {
	dst = d.tagFirst(value.AppendUnscaled(dst, &v.Decimal, value.UnscaledSize(&v.Decimal)), len(dst))
	return d.appendIntegers(dst, 0, int64(d.typ.Precision), -int64(v.Decimal.Exponent)), nil
}
