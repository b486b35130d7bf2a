package schemagen

import (
	"slices"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/schema"
	"github.com/migrate/migrate/transform/model/fieldpath"
)

// Generator makes the schemas of one format. Its methods change root to say what they wrote:
// the names that they mended, and the types that they took for those which the format lacks.
type Generator interface {
	// Write writes a schema from the type alone. The name is for a root that has none.
	Write(root *Type, name string) (Result, error)
	// Edit changes the text of the source, which is of this format. The root is a copy of its type at that path.
	Edit(source *schema.Schema, at fieldpath.Path, root *Type) (Result, error)
}

// Documenter is a Generator for a format that keeps its docs where the type model does not look, as in comments.
type Documenter interface {
	// Document gives the docs of the source to root, a copy of its type.
	Document(source *schema.Schema, root *Type)
}

// Result is a schema as text.
type Result struct {
	Text string
	Refs []codec.Source
	Root string // as codec.Document.Root takes it
}

// References lists the schemas that src refers to, directly or not, the nearest first and each name once.
func References(src codec.Source) []codec.Source {
	var all []codec.Source
	seen := map[string]bool{}
	for queue := slices.Clone(src.Refs); len(queue) > 0; queue = queue[1:] {
		if ref := queue[0]; !seen[ref.Name] {
			seen[ref.Name] = true
			all = append(all, ref)
			queue = append(queue, ref.Refs...)
		}
	}
	return all
}

// Imported returns the references, direct or not, that a text imports by name. A registry may know
// a reference by another name than the text does; then it is not known which is meant, and all stay.
func Imported(format codec.Format, refs []codec.Source, text string) []codec.Source {
	all := References(codec.Source{Refs: refs})
	var imported []codec.Source
	for _, name := range format.Imports(text) {
		i := slices.IndexFunc(all, func(ref codec.Source) bool { return ref.Name == name })
		if i >= 0 {
			imported = append(imported, all[i])
		} else {
			imported = append(imported, refs...)
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(imported, func(ref codec.Source) bool {
		repeated := seen[ref.Name]
		seen[ref.Name] = true
		return repeated
	})
}
