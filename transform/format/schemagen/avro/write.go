package avro

import (
	"slices"
	"strings"

	"github.com/migrate/migrate/transform/format/schemagen"
	"github.com/migrate/migrate/transform/format/schemagen/jsontree"
	"github.com/migrate/migrate/transform/model"
)

var style = jsontree.Style{Listed: []string{"fields"}}

func (generator) Write(root *schemagen.Type, name string) (schemagen.Result, error) {
	if err := fit(root, false); err != nil {
		return schemagen.Result{}, err
	}
	outer := schemagen.OuterNamespace(root)
	namespace := func(source string) string {
		// A type with no namespace could not be named from inside one.
		if own := outer(source); own != "" {
			return own
		}
		return outer(root.SourceName())
	}
	schemagen.Naming{Root: name, Namespace: namespace, Needed: needsName, Taken: map[string]bool{}}.Name(root, false)
	w := &writer{defined: map[string]bool{}}
	w.field = w.newField
	return schemagen.Result{Text: style.Print(w.write(root, "", nil))}, nil
}

// writer makes JSON from types. A named type is defined where it is first used.
type writer struct {
	defined map[string]bool
	editing bool
	// field writes a field of a record in that namespace.
	field func(f *schemagen.Field, namespace string) *jsontree.Node
}

// write puts first the branch that holds a default, as Avro demands before 1.12.
func (w *writer) write(t *schemagen.Type, namespace string, defaultValue any) *jsontree.Node {
	if t.Kind != model.Union && !t.Nullable {
		return w.branch(t, namespace)
	}
	if chosen, ok := defaultValue.(schemagen.Chosen); ok {
		others := slices.DeleteFunc(slices.Clone(t.Branches), func(branch *schemagen.Type) bool { return branch == chosen.Branch })
		t.Branches = append([]*schemagen.Type{chosen.Branch}, others...)
	}
	union := jsontree.Array()
	if t.Nullable && defaultValue == nil {
		union.Append(jsontree.String("null"))
	}
	for _, branch := range alternatives(t) {
		union.Append(w.branch(branch, namespace))
	}
	if t.Nullable && defaultValue != nil {
		union.Append(jsontree.String("null"))
	}
	return union
}

func alternatives(t *schemagen.Type) []*schemagen.Type {
	if t.Kind == model.Union {
		return t.Branches
	}
	return []*schemagen.Type{t}
}

// branch writes a type that is no union, without its null.
func (w *writer) branch(t *schemagen.Type, namespace string) *jsontree.Node {
	switch {
	case t.Kind == model.Record:
		return w.record(t.Record, namespace)
	case t.Kind == model.Array:
		return typed("array").Set("items", w.write(t.Elem, namespace, nil))
	case t.Kind == model.Map:
		return typed("map").Set("values", w.write(t.Elem, namespace, nil))
	case needsName(t) && w.defined[t.Name]:
		return reference(t.Name, namespace)
	case needsName(t):
		w.defined[t.Name] = true
	}
	return scalar(t, namespace)
}

func (w *writer) record(r *schemagen.Record, namespace string) *jsontree.Node {
	if w.defined[r.Name] {
		return reference(r.Name, namespace)
	}
	w.defined[r.Name] = true
	fields := jsontree.Array()
	for _, f := range r.Fields {
		fields.Append(w.field(f, schemagen.Namespace(r.Name)))
	}
	return named("record", r.Name, namespace).SetText("doc", r.Doc).Set("fields", fields)
}

func (w *writer) newField(f *schemagen.Field, namespace string) *jsontree.Node {
	v, hasDefault := fieldDefault(f)
	written := w.write(f.Type, namespace, v)
	for _, definition := range append(written.Elements(), written) {
		if definition.Get("doc").Text() == f.Doc {
			definition.Delete("doc") // JSON Schema has one description for a property and its type
		}
	}
	n := jsontree.Object().SetText("name", f.Name).Set("type", written).SetText("doc", f.Doc)
	if hasDefault {
		w.setDefault(n, v, f.Type)
	}
	if f.Tags() != nil {
		n.Set("confluent:tags", jsontree.Strings(f.Tags()))
	}
	return n
}

func typed(name string) *jsontree.Node { return jsontree.Object().SetText("type", name) }

func named(kind, full, namespace string) *jsontree.Node {
	n := typed(kind)
	setName(n, full, namespace)
	return n
}

// setName gives a definition a full name, for a place in that namespace.
func setName(n *jsontree.Node, full, namespace string) {
	n.SetText("name", schemagen.ShortName(full))
	own := schemagen.Namespace(full)
	if own != namespace || n.Get("namespace") != nil {
		n.SetAfter("name", "namespace", jsontree.String(own))
	}
}

func reference(full, namespace string) *jsontree.Node {
	if schemagen.Namespace(full) == namespace {
		return jsontree.String(schemagen.ShortName(full))
	}
	return jsontree.String(full)
}

const durationSize = 12

func scalar(t *schemagen.Type, namespace string) *jsontree.Node {
	switch {
	case t.Kind == model.Enum:
		return named("enum", t.Name, namespace).SetText("doc", t.Doc).Set("symbols", jsontree.Strings(t.Symbols)).SetText("default", t.DefaultSymbol)
	case needsName(t) && t.Kind == model.Duration:
		return named("fixed", t.Name, namespace).Set("size", jsontree.Int(durationSize)).SetText("logicalType", "duration")
	case needsName(t):
		return named("fixed", t.Name, namespace).SetText("doc", t.Doc).Set("size", jsontree.Int(t.Size))
	}
	n := typed(storedType(t))
	switch {
	case t.Kind == model.Decimal && t.Scale == model.AnyScale:
		return n.SetText("logicalType", "big-decimal")
	case t.Kind == model.Decimal:
		return n.SetText("logicalType", "decimal").Set("precision", jsontree.Int(t.Precision)).Set("scale", jsontree.Int(t.Scale))
	case t.Kind == model.Int && t.Bits < 32:
		return n.SetText("connect.type", t.Base())
	case t.Kind == model.UUID, t.IsTime() && t.Kind != model.Duration:
		return n.SetText("logicalType", t.Base())
	case t.HasConnectName() && t.Unhonoured == "" && !strings.HasSuffix(t.Annotation, "Bits"):
		return n.SetText("connect.name", t.Annotation)
	}
	return jsontree.String(storedType(t))
}
