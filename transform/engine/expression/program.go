package expression

import (
	"errors"
	"fmt"
	"math"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/migrate/migrate/transform/engine/cast"
	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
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
	direct  direct // in place of code
	result  *model.Type
	missing []Missing
	loads   int
}

// Check works out the expression's types. A path that this version lacks is null. Its errors are *Error.
func (e *Expression) Check(types Types) (*Program, error) {
	c := newChecker(e, &types)
	t, err := c.value(e.root)
	if err != nil {
		return nil, err
	}
	p := &Program{direct: c.direct(t.node), result: t.typ, missing: c.missing, loads: len(c.reads)}
	if p.direct != nil {
		return p, nil
	}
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
	TimestampMillis int64
	Partition       int32
	Offset          int64
	Headers         []Header
	// Spent is the work of the runs that had an item. The caller zeroes it for each record.
	Spent int
}

// Machine holds what runs reuse. The zero value is ready; each goroutine needs its own.
type Machine struct {
	vm     vm.VM
	in     *Input
	loaded []any // by path, so that a loop decodes each once
	stack  []any // the arguments of direct calls
	budget int
	scalar value.Scalar
	casts  map[castKey]*cast.Conversion
}

// A run has a budget of work, counted in bytes that it reads or makes. That bounds its
// time and memory alike and, unlike a timeout, ends it at the same point on every machine.
const (
	baseBudget    = 64 << 20
	budgetPerByte = 256 // of the record
	valueCost     = 16
	callCost      = 32
	// itemBudgets is how many budgets the runs for all the elements of a record share.
	itemBudgets = 8
)

var errTooMuchWork = errors.New("the expression exceeds its limit of work for one record")

// Run returns a plain value. Its errors are *codec.DataError.
func (p *Program) Run(m *Machine, in *Input) (any, error) {
	m.in, m.budget, m.vm.MemoryBudget = in, baseBudget, math.MaxInt
	for i := range in.Docs {
		if tree := in.Docs[i].Tree; tree != nil {
			m.budget = max(m.budget, baseBudget+budgetPerByte*len(tree.Buf))
		}
	}
	m.loaded = append(m.loaded[:0], make([]any, p.loads)...)
	out, err := p.run(m, in)
	if err == nil {
		return out, nil
	}
	if errors.Is(err, errTooMuchWork) {
		return nil, &codec.DataError{Reason: errTooMuchWork.Error(), Remedy: "avoid a loop inside a loop, and very long results"}
	}
	if fault, ok := errors.AsType[*codec.DataError](err); ok {
		return nil, fault
	}
	return nil, &codec.DataError{Value: value.Show(err.Error()), Reason: "stopped the expression"}
}

// run charges a run for an element to its record too, or a record's work could grow with the square of its size.
func (p *Program) run(m *Machine, in *Input) (any, error) {
	if in.Docs[Item].Ref == 0 {
		return p.evaluate(m)
	}
	granted := min(m.budget, itemBudgets*m.budget-in.Spent)
	m.budget = granted
	out, err := p.evaluate(m)
	in.Spent += granted - m.budget
	return out, err
}

func (m *Machine) spend(cost int) error {
	if m.budget -= cost; m.budget < 0 {
		return errTooMuchWork
	}
	return nil
}

// weigh spends the whole size of v, counting a shared part as often as it occurs.
func (m *Machine) weigh(v any) {
	if m.budget -= valueCost; m.budget < 0 {
		return
	}
	switch v := v.(type) {
	case string:
		m.budget -= len(v)
	case []byte:
		m.budget -= len(v)
	case value.JSON:
		m.budget -= len(v)
	case *apd.Decimal:
		m.budget -= v.Coeff.BitLen() + int(max(v.Exponent, -v.Exponent))
	case value.Branch:
		m.weigh(v.Value)
	case []any:
		for _, item := range v {
			m.weigh(item)
		}
	case value.Record:
		for _, member := range v {
			m.weigh(member.Value)
		}
	case value.Map:
		for _, entry := range v {
			m.weigh(entry.Key)
			m.weigh(entry.Value)
		}
	}
}

func refuse(v any, reason, remedy string) error {
	return &codec.DataError{Value: value.Show(v), Reason: reason, Remedy: remedy}
}
