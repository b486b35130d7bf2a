package avro

import (
	"slices"

	"github.com/migrate/migrate/transform/format/codec"
)

// Definition is a named type as one file has it.
type Definition struct {
	Text string // without layout
	// Outermost says that the type is the file's own, or one in its list, and not nested in another.
	Outermost bool
}

// Definitions returns the types that a schema defines, by full name. It returns none if the text is not JSON.
// Only the type that is asked for is rendered, since a nested one is part of each around it.
func Definitions(text string) map[string]func() Definition {
	f, err := parseFile(codec.Source{Text: text}, false)
	if err != nil {
		return nil
	}
	outermost := append(f.root.items(), f.root)
	definitions := map[string]func() Definition{}
	walkNames(f.root, "", func(d definition) {
		definitions[d.name] = func() Definition {
			return Definition{Text: marshal(d.plain()), Outermost: slices.Contains(outermost, d.node)}
		}
	}, func(string, string) {})
	return definitions
}
