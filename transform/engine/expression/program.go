package expression

import (
	"errors"
	"fmt"

	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/migrate/migrate/transform/budget"
	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/engine/reshape"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
	"github.com/migrate/migrate/transform/regex"
)

// Types holds the type of each Root, or nil for one that is not available.
type Types [4]*model.Type

// Missing is a name that one schema version lacks.
type Missing struct {
	Read
	Name string
	in   *model.Type
}

// Known lists the names that the version has in that place.
func (m Missing) Known() []string {
	if m.in.Struct != nil {
		return m.in.Struct.Names()
	}
	var names []string
	for _, branch := range m.in.Branches {
		names = append(names, branch.BranchName())
	}
	return names
}

// Program is an expression checked for one schema version. It is safe for concurrent use.
type Program struct {
	code    *vm.Program
	direct  direct    // in place of code
	typed   typedStep // tried before either; may be nil
	result  *model.Type
	missing []Missing
	loads   int
}

// Check works out the expression's types. A path that this version lacks is null. Its errors are *Error.
func (e *Expression) Check(types Types) (*Program, error) {
	c, t, err := e.checkInAnyView(&types)
	if err != nil {
		return nil, err
	}
	return e.compile(c, t)
}

// CheckPlain is Check with each field that has a model.Type.Plain taken for that.
func (e *Expression) CheckPlain(types Types) (*Program, error) {
	c := newChecker(e, &types)
	c.view = asPlain
	t, err := c.value(e.root)
	if err != nil {
		return nil, err
	}
	return e.compile(c, t)
}

func (e *Expression) compile(c *checker, t term) (*Program, error) {
	p := &Program{direct: c.direct(t.node), typed: t.typed.step, result: t.typ, missing: c.missing, loads: len(c.reads)}
	if p.direct != nil {
		return p, nil
	}
	var err error
	if p.code, err = compiler.Compile(&parser.Tree{Node: t.node, Source: e.source}, c.config); err != nil {
		return nil, fmt.Errorf("compiling the expression: %w", err)
	}
	return p, nil
}

// Type is that of the result, or nil if only the record can tell.
func (p *Program) Type() *model.Type { return p.result }

// Missing lists what the expression names and this version lacks.
func (p *Program) Missing() []Missing { return p.missing }

// Doc is a value in a record's tree. Ref 0 is null.
type Doc struct {
	Format codec.Format
	Tree   *codec.Tree
	Ref    codec.Ref
}

// Header is one header of a record.
type Header struct {
	Key   string
	Value []byte
}

// Input is the record that an expression reads.
type Input struct {
	Docs            [4]Doc
	RawKey          []byte // $key, when it has no type
	KeyContent      KeyContent
	TypeName        string // $type; empty for a tombstone, and for a type with no name
	TimestampMillis int64
	Partition       int32
	Offset          int64
	Headers         []Header
	// MarkUndeclared has the records of Source and Item read with their value.Undeclared.
	MarkUndeclared bool
	// Budget is the record's, which all its expressions share. If it is nil, each run has a whole one.
	Budget *budget.Budget
}

// Machine holds what runs reuse. The zero value is ready; each goroutine needs its own.
type Machine struct {
	vm       vm.VM
	in       *Input
	loaded   []any // by path, so that a loop decodes each once
	stack    []any // the arguments of direct calls
	budget   int   // of bytes, for this run
	steps    *budget.Budget
	ownSteps budget.Budget
	matcher  regex.Matcher
	text     []byte // what matcher reads
	scalar   value.Scalar
	reshaper reshape.Machine
	casts    map[castKey]*cast.Conversion

	// Of a run by typed steps:
	operands [stackSize]operand
	texts    []byte // those that it has made
	price    int    // its steps so far
	decoded  uint64 // a bit for each path that it has paid for
}

// Run returns a plain value. Its errors are *codec.DataError.
func (p *Program) Run(m *Machine, in *Input) (any, error) {
	s, t, ok := p.RunTyped(m, in)
	switch {
	case !ok:
		return p.RunGeneral(m, in)
	case t == nil:
		return nil, nil
	}
	return s.Plain(t), nil
}

// RunGeneral is Run without the typed steps.
func (p *Program) RunGeneral(m *Machine, in *Input) (any, error) {
	m.begin(in)
	m.loaded = append(m.loaded[:0], make([]any, p.loads)...)
	out, err := p.evaluate(m)
	// A run that has passed a limit may have come to a result all the same, but not to the right one.
	if exceeded := m.exceeded(); exceeded != nil {
		return nil, exceeded
	}
	if err == nil {
		return out, nil
	}
	if fault, ok := errors.AsType[*codec.DataError](err); ok {
		return nil, fault
	}
	return nil, &codec.DataError{Value: value.Show(err.Error()), Reason: "stopped the expression"}
}

func refuse(v any, reason, remedy string) error {
	return &codec.DataError{Value: value.Show(v), Reason: reason, Remedy: remedy}
}
