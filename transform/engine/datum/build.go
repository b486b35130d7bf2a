package datum

import (
	"fmt"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/fieldpath"
	"github.com/migrate/migrate/transform/model/value"
)

// Encode returns the payload for a plain value.
func Encode(f codec.Format, root codec.Root, v any) ([]byte, error) {
	tree := new(codec.Tree)
	tree.Reset(nil)
	ref := tree.Add(1)
	b := Builder{Format: f}
	if err := b.Build(tree, ref, root.Type(), v); err != nil {
		return nil, err
	}
	return root.Write([]byte{}, tree, ref)
}

// Builder adds plain values to a tree. Each scalar goes through package cast, so
// one that does not fit its type is an error. A Builder serves one goroutine.
type Builder struct {
	Format  codec.Format
	Options cast.Options

	scalar   value.Scalar
	encoders map[[2]*model.Type]encoder
	depth    int
}

type encoder struct {
	cast.Conversion
	encode codec.Encode
	err    error
}

// Build makes the absent node at ref hold v as a value of type t.
func (b *Builder) Build(tree *codec.Tree, ref codec.Ref, t *model.Type, v any) error {
	if branch, ok := v.(value.Branch); ok && t.Kind != model.Union {
		v = branch.Value
	}
	switch {
	case v == nil && t.HoldsNull():
		tree.Nodes[ref].State = codec.Null
		return nil
	case v == nil:
		return &codec.DataError{Reason: "is null, which " + t.String() + " cannot hold"}
	case t.IsScalar():
		return b.leaf(tree, ref, t, v)
	case b.depth == 2*model.MaxDepth: // a union adds a call but no level
		return codec.ErrTooDeep
	}
	b.depth++
	node, err := b.container(tree, t, v)
	b.depth--
	node.State = codec.Parts
	tree.Nodes[ref] = node
	return err
}

func (b *Builder) leaf(tree *codec.Tree, ref codec.Ref, t *model.Type, v any) error {
	b.scalar.Reset()
	from := b.scalar.Set(v)
	annotated, isAnnotated := v.(value.Annotated)
	if isAnnotated && annotated.Type.Kind == model.Enum {
		// A number without a symbol goes to an enum as a cast would take it, and elsewhere as its text.
		isAnnotated = t.Kind == model.Enum && b.encoder(annotated.Type, t).err == nil
	}
	if isAnnotated {
		from = annotated.Type
	}
	if from == nil {
		if t.Kind != model.Any {
			return mismatch(v, t)
		}
		from = b.scalar.Set(value.JSON(value.AppendJSON(nil, v)))
	}
	e := b.encoder(from, t)
	if e.err != nil {
		return &codec.DataError{Value: value.Show(v), Reason: fmt.Sprintf("cannot become %s: %v", t.Base(), e.err)}
	}
	var err error
	if isAnnotated {
		err = e.RunAnnotated(annotated, &b.scalar)
	} else {
		err = e.Run(&b.scalar)
	}
	if err != nil {
		return err
	}
	buf, err := e.encode(tree.Buf, &b.scalar)
	if err != nil {
		return err
	}
	tree.Nodes[ref] = codec.Node{Start: uint32(len(tree.Buf)), End: uint32(len(buf)), State: codec.Encoded}
	tree.Buf = buf
	return nil
}

func (b *Builder) encoder(from, to *model.Type) encoder {
	key := [2]*model.Type{from, to}
	e, ok := b.encoders[key]
	if ok {
		return e
	}
	conversion, err := cast.Find(from, to, b.Options)
	if e.err = err; err == nil {
		e.Conversion, e.encode = conversion, b.Format.Encoder(to)
	}
	if b.encoders == nil {
		b.encoders = map[[2]*model.Type]encoder{}
	}
	b.encoders[key] = e
	return e
}

func (b *Builder) container(tree *codec.Tree, t *model.Type, v any) (codec.Node, error) {
	if t.Kind == model.Union {
		return b.union(tree, t, v)
	}
	if items, ok := v.([]any); ok && t.Kind == model.Array {
		return b.array(tree, t, items)
	}
	entries, ok := asEntries(v)
	switch {
	case ok && t.Kind == model.Map:
		return b.entries(tree, t, entries)
	case ok && t.Kind == model.Record:
		return b.record(tree, t, entries)
	}
	return codec.Node{}, mismatch(v, t)
}

func asEntries(v any) (value.Map, bool) {
	record, ok := v.(value.Record)
	if !ok {
		entries, ok := v.(value.Map)
		return entries, ok
	}
	entries := make(value.Map, len(record))
	for i, m := range record {
		entries[i] = value.Entry{Key: m.Name, Value: m.Value}
	}
	return entries, true
}

func (b *Builder) record(tree *codec.Tree, t *model.Type, members value.Map) (codec.Node, error) {
	given := make(map[int]any, len(members))
	for i, m := range members {
		// Members mostly come in the record's order, which spares a search for each.
		if name, _ := m.Key.(string); i >= len(t.Struct.Fields) || t.Struct.Fields[i].Name != name {
			i = t.Struct.Index(name)
		}
		if i < 0 {
			return codec.Node{}, &codec.DataError{Value: value.Show(m.Key), Reason: "is not a field of the record"}
		}
		given[i] = m.Value
	}
	first := tree.Add(len(t.Struct.Fields))
	for i, f := range t.Struct.Fields {
		v, ok := given[i]
		if f.Presence == model.Optional && (!ok || v == nil && !f.Type.HoldsNull()) {
			continue
		}
		if !ok {
			v = f.Default
		}
		if err := b.Build(tree, first+codec.Ref(i), f.Type, v); err != nil {
			return codec.Node{}, codec.Within("."+fieldpath.Quote(f.Name), err)
		}
	}
	return codec.Node{Kid: first}, nil
}

func (b *Builder) array(tree *codec.Tree, t *model.Type, items []any) (codec.Node, error) {
	var chain codec.Chain
	for _, item := range items {
		if err := b.Build(tree, chain.Append(tree), t.Elem, item); err != nil {
			return codec.Node{}, codec.Within("[]", err)
		}
	}
	return codec.Node{Kid: chain.First, Count: int32(len(items))}, nil
}

func (b *Builder) entries(tree *codec.Tree, t *model.Type, entries value.Map) (codec.Node, error) {
	var chain codec.Chain
	for _, e := range entries {
		if err := b.Build(tree, chain.Append(tree), t.Key, e.Key); err != nil {
			return codec.Node{}, codec.Within("{key}", err)
		}
		if err := b.Build(tree, chain.Append(tree), t.Elem, e.Value); err != nil {
			return codec.Node{}, codec.Within("{}", err)
		}
	}
	return codec.Node{Kid: chain.First, Count: int32(len(entries))}, nil
}

// union takes the branch that v names, else the only one of v's kind. Any other choice would be a guess.
func (b *Builder) union(tree *codec.Tree, t *model.Type, v any) (codec.Node, error) {
	index := -1
	if named, ok := v.(value.Branch); ok {
		index, v = t.Branch(named.Name), named.Value
	}
	if index < 0 {
		index = b.soleBranch(t, v)
	}
	if index < 0 {
		return codec.Node{}, &codec.DataError{Value: value.Show(v), Reason: "matches no single branch of " + t.Base()}
	}
	kid := tree.Add(1)
	if err := b.Build(tree, kid, t.Branches[index], v); err != nil {
		return codec.Node{}, codec.Within("<"+t.Branches[index].BranchName()+">", err)
	}
	return codec.Node{Kid: kid, Count: int32(index)}, nil
}

func (b *Builder) soleBranch(t *model.Type, v any) int {
	own := b.scalar.Set(v)
	switch v := v.(type) {
	case value.Annotated:
		if i := b.soleBranch(t, v.Value); i >= 0 || v.Type.Kind == model.Float {
			return i
		}
		return b.soleBranch(t, v.Stored)
	case []any:
		own = &model.Type{Kind: model.Array, Elem: value.AnyType}
	case value.Map:
		own = &model.Type{Kind: model.Map, Key: value.StringType, Elem: value.AnyType}
	case value.Record:
		own = &model.Type{Kind: model.Record}
	}
	if own == nil {
		return -1
	}
	return model.MatchBranches([]*model.Type{own}, t.Branches)[0]
}

func mismatch(v any, t *model.Type) error {
	return &codec.DataError{Value: value.Show(v), Reason: "is not of type " + t.Base()}
}
