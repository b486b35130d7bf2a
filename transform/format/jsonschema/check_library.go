package jsonschema

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	lib "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// askLibrary checks a value against the keywords that the checker does not know.
func (c *checker) askLibrary(r *rule, at int32) bool {
	// The library expands 1e999999 to all its digits, and panics on a larger exponent.
	if huge := c.hugeNumber(at); huge >= 0 {
		return c.giveUp(huge, reasonHugeNumber)
	}
	invalid, failed := errors.AsType[*lib.ValidationError](r.rare.Validate(c.generic(at, nil)))
	if !failed {
		return true
	}
	cause := firstCause(invalid)
	if len(cause.InstanceLocation) > 0 {
		r = nil // the keyword is not one of r's own
	}
	for _, step := range cause.InstanceLocation {
		at = c.child(at, step)
	}
	if required, ok := cause.ErrorKind.(*kind.Required); ok {
		return c.checkPresent(required.Missing, at)
	}
	return c.fail(r, at, keywordOf(cause))
}

// child returns a container's member or element, or the container if it has none by that name.
func (t *tape) child(container int32, step string) int32 {
	if t.tokens[container].class == classObject {
		return cmp.Or(t.member(container, step), container)
	}
	index, _ := strconv.Atoi(step)
	for item := range t.items(container) {
		if index--; index < 0 {
			return item
		}
	}
	return container
}

// firstCause picks one innermost cause, the same each time, though the library lists them in map order.
func firstCause(err *lib.ValidationError) *lib.ValidationError {
	if _, ofName := err.ErrorKind.(*kind.PropertyNames); ofName || len(err.Causes) == 0 {
		return err
	}
	causes := make([]*lib.ValidationError, len(err.Causes))
	for i, cause := range err.Causes {
		causes[i] = firstCause(cause)
	}
	return slices.MinFunc(causes, func(a, b *lib.ValidationError) int {
		return cmp.Or(
			cmp.Compare(len(b.InstanceLocation), len(a.InstanceLocation)),
			slices.Compare(a.InstanceLocation, b.InstanceLocation),
			cmp.Compare(keywordOf(a), keywordOf(b)))
	})
}

func keywordOf(err *lib.ValidationError) string {
	if path := err.ErrorKind.KeywordPath(); len(path) > 0 {
		return path[0]
	}
	if _, negated := err.ErrorKind.(*kind.Not); negated {
		return "not"
	}
	return "false"
}
