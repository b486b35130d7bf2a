package expression

import (
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// A field that is stored as text, or that breaks its annotation, is a value.Annotated. It stays
// one while it is only passed on, so that a conversion or the target still sees what is stored.

// argument returns a value as a function takes it. One that breaks its annotation is an error,
// unless the function asks for annotated values.
func (m *Machine) argument(v any, takesAnnotated bool) (any, error) {
	if branch, ok := v.(value.Branch); ok {
		v = branch.Value
	}
	a, ok := v.(value.Annotated)
	switch {
	case !ok:
		return m.unwrap(v), nil
	case takesAnnotated:
		return a, nil
	}
	return a.Value, a.Err
}

func isBroken(v any) bool {
	a, ok := v.(value.Annotated)
	return ok && a.Err != nil
}

// equalStored compares where a or b breaks its annotation: such a value equals only the same stored value.
func equalStored(a, b any) bool {
	return isBroken(a) && isBroken(b) && value.Text(a) == value.Text(b)
}

// storedInstead returns what is stored, for string() of a value that has no meaning to write.
func storedInstead(v any, to *model.Type, options castOptions) any {
	a, ok := v.(value.Annotated)
	switch {
	case !ok || a.Err == nil || to.Kind != model.String || a.Type.StoredAsText() || options.format != "":
		return v
	case options.encoding != "":
		return a.Stored
	}
	return value.Text(a.Stored)
}

func takingAnnotated(forms []signature) []signature {
	for i := range forms {
		forms[i].takesAnnotated = true
	}
	return forms
}
