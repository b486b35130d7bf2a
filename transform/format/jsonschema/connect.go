package jsonschema

import (
	"strings"

	"github.com/migrate/migrate/transform/format/connect"
	"github.com/migrate/migrate/transform/model"
)

// withTitle returns what a title from Connect's table makes of t, a type that is stored as an integer or a string.
func withTitle(ps parts, t, stored *model.Type) *model.Type {
	title, isText := ps.annotation("title").text(), stored.Kind == model.String
	on := model.Type{Kind: stored.Kind}
	switch {
	case title == connect.Decimal: // a number, or bytes in base64
		on.Kind = model.Bytes
	case isText && ps.annotation("format").text() != "":
		return t
	case t.Kind == model.Bytes:
		on.Kind = model.Bytes
	}
	means, named := connect.Annotate(on, title, map[string]string{
		connect.ScaleParameter:     ps.annotation("connect.parameters", connect.ScaleParameter).text(),
		connect.PrecisionParameter: ps.annotation("connect.parameters", connect.PrecisionParameter).text(),
	})
	switch {
	case !named, means.Unhonoured != "" && title == connect.Decimal && !isText: // a number needs no scale to be read
		return t
	case means.Kind == on.Kind:
		if t.Annotation == "" || title == connect.Bits || means.Unhonoured != "" {
			t.Annotation, t.Unhonoured = title, means.Unhonoured
		}
		return t
	case means.Kind == model.Decimal:
		means.Stored, means.Wire = anyType(), &wire{classes: classNumber | classString, packed: isText}
	default:
		w := *wireOf(stored)
		w.ticks = !isText
		means.Stored, means.Wire = stored, &w
	}
	if means.Kind == model.Duration || means.Kind == model.Decimal && means.Scale < 0 || strings.HasSuffix(title, "IsoDate") || strings.HasSuffix(title, "IsoTime") {
		means.Plain = t
	}
	return &means
}
