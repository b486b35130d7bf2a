package transcode

import (
	"context"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/engine/program"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/format/framing"
)

// part is a Runner's state for the key or the value.
type part struct {
	program  *Program
	isKey    bool
	name     string // in errors
	unframed []*writer

	// met holds the schemas seen so far. A topic has few, so a search beats a map and needs no lock.
	met []metSchema

	id     framing.ID
	writer *writer // nil if the part is null
	tree   codec.Tree
	root   codec.Ref
	out    []byte
}

type metSchema struct {
	id      framing.ID
	doc     *document
	writers []*writer // by root
}

// read indexes a key or value.
func (p *part) read(ctx context.Context, data []byte, headers []expression.Header) error {
	p.id, p.writer, p.root = framing.ID{}, nil, 0
	var err error
	switch {
	case data == nil:
	case p.unframed != nil && !framing.Framed(data) && header(headers, p.isKey) == nil:
		err = p.readUnframed(data)
	default:
		err = p.readFramed(ctx, data, headers)
	}
	if err != nil {
		return fault(p.name, err)
	}
	return nil
}

// readUnframed takes the first type that the data fits. If none does, the error is the first type's.
func (p *part) readUnframed(data []byte) error {
	var first error
	for _, w := range p.unframed {
		err := p.index(w, data)
		if err == nil {
			return nil
		}
		if first == nil {
			first = err
		}
	}
	return first
}

func (p *part) readFramed(ctx context.Context, data []byte, headers []expression.Header) error {
	f, err := unframe(data, headers, p.isKey)
	if err != nil {
		return err
	}
	met, err := p.meet(ctx, f.id)
	if err != nil {
		return err
	}
	p.id = f.id
	root, payload, err := f.payload(met.doc.schema.Document, data)
	if err != nil {
		return err
	}
	if met.writers[root] == nil {
		if met.writers[root], err = p.program.writer(met.doc, root); err != nil {
			return err
		}
	}
	return p.index(met.writers[root], payload)
}

func (p *part) meet(ctx context.Context, id framing.ID) (*metSchema, error) {
	for i := len(p.met) - 1; i >= 0; i-- {
		if p.met[i].id == id {
			return &p.met[i], nil
		}
	}
	doc, err := p.program.document(ctx, documentKey{id, p.isKey})
	if err != nil {
		return nil, err
	}
	p.met = append(p.met, metSchema{id, doc, make([]*writer, len(doc.schema.Document.Roots()))})
	return &p.met[len(p.met)-1], nil
}

func (p *part) index(w *writer, payload []byte) (err error) {
	p.writer = w
	p.tree.Reset(payload)
	p.root, err = w.Codec.Read(&p.tree)
	return err
}

func (p *part) doc() expression.Doc {
	if p.writer == nil {
		return expression.Doc{}
	}
	return expression.Doc{Format: p.writer.Schema.Format, Tree: &p.tree, Ref: p.root}
}

// write runs a program on what read has indexed, and frames the result.
func (p *part) write(m *program.Machine, code *program.Program) ([]byte, error) {
	section := p.writer.section
	target, err := m.Run(code, &p.tree, p.root)
	if err != nil {
		return nil, fault(p.name, err)
	}
	out, err := section.To.Codec.Write(append(p.out[:0], p.writer.prefix...), &p.tree, target)
	if err != nil {
		return nil, fault(p.name, err)
	}
	p.out = out
	return out, nil
}
