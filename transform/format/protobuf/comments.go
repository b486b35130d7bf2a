package protobuf

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// commentOn returns the comments directly above a declaration and beside it, on one line.
func commentOn(d protoreflect.Descriptor) string {
	at := d.ParentFile().SourceLocations().ByDescriptor(d)
	var words []string
	for line := range strings.Lines(at.LeadingComments + "\n" + at.TrailingComments) {
		// The compiler leaves the third character of /// and of /**.
		words = append(words, strings.Fields(strings.TrimLeft(line, "/*!< \t"))...)
	}
	return strings.Join(words, " ")
}
