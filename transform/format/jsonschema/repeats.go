package jsonschema

import (
	"bytes"
	"fmt"
	"slices"
)

// maxWarnings bounds those of one schema, each of which costs a pass over its text.
const maxWarnings = 20

// checkRepeats looks for the names that an object in a schema has twice. The registry's parser keeps the
// last value, and so do we, with a warning if the two differ. Within a value that records are compared
// with or filled from, a repeated name is an error, as it is in a record.
func (b *bundle) checkRepeats(f *file, schema *outline) error {
	b.warnOfRepeats(f, schema)
	for _, keyword := range schema.names {
		part := schema.parts[keyword]
		switch {
		case keyword == "const" || keyword == "enum" || keyword == "default":
			if repeat := part.firstRepeat(); repeat != nil {
				return b.inFile(f, repeat.errorHere(fmt.Sprintf("%q is the name of two members of one value; remove one", repeat.memberName())))
			}
		case slices.Contains(namingKeywords, keyword):
			b.warnOfRepeats(f, part)
		}
	}
	for _, sub := range schema.subschemas() {
		if err := b.checkRepeats(f, sub); err != nil {
			return err
		}
	}
	return nil
}

func (b *bundle) warnOfRepeats(f *file, object *outline) {
	for _, earlier := range object.overridden {
		name := earlier.memberName()
		if len(b.warnings) == maxWarnings || bytes.Equal(earlier.appendCompact(nil), object.parts[name].appendCompact(nil)) {
			continue
		}
		warning := earlier.errorHere(fmt.Sprintf("%q is given again further on; as in the registry, only the last counts", name))
		b.warnings = append(b.warnings, b.inFile(f, warning).Error())
	}
}

// memberName returns the name under which an object holds o.
func (o *outline) memberName() string { return string(o.tape.text(o.at - 1)) }

// firstRepeat returns a member, at any depth, whose name its object has again. It is nil if there is none.
func (o *outline) firstRepeat() *outline {
	if len(o.overridden) > 0 {
		return o.overridden[0]
	}
	for _, name := range o.names {
		if repeat := o.parts[name].firstRepeat(); repeat != nil {
			return repeat
		}
	}
	return nil
}
