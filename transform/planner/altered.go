package planner

import (
	"slices"

	"github.com/migrate/migrate/transform/model"
)

// doubtCountsAsText is for a column that was altered from a number to a time, where the target has text.
// Each casts without fail, but old rows would have digits where new ones have ISO 8601.
func (d *castDraft) doubtCountsAsText(l *link) {
	isTime := func(o origin) bool { return o.typ.IsTime() }
	i := slices.IndexFunc(l.scalars, isTime)
	if l.to.Kind != model.String || i < 0 {
		return
	}
	time := l.scalars[i]
	if !slices.ContainsFunc(l.scalars, func(o origin) bool { return isNumber(o.typ) && o.version != time.version }) {
		return
	}
	convert := time.typ.Kind.String() + "_millis"
	switch {
	case time.typ.Kind == model.Date:
		convert = "date_days"
	case time.typ.Local:
		convert = "local_" + convert
	}
	d.gaps = append(d.gaps, "it is a number in one version and a "+time.typ.Kind.String()+" in another, so some of the text would be digits; "+
		"make this a set with the number's unit, as in string("+convert+"(x))")
}
