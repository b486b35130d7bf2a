package mapping

import (
	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/model"
)

// warnIfUnhonoured reports each annotation in a type that is known and cannot be applied. It is no
// error, since a source's schema cannot be changed and its values can still be carried as they are.
func (b *binder) warnIfUnhonoured(side string, t *model.Type, at *place, by *step) {
	for _, leaf := range t.Leaves() {
		if leaf.Unhonoured == "" {
			continue
		}
		remedy := "correct the schema"
		if leaf.Kind == model.Bytes {
			remedy += "; until then it is carried as bytes, and converts to or from text only with an `encoding`"
		}
		b.report(finding.Warning, "unhonoured-annotation", at, by, remedy,
			"%s: the %s's annotation %s cannot be honoured, so it is taken for plain %s: %s", at, side, leaf.Annotation, leaf.Base(), leaf.Unhonoured)
	}
}
