package expression

import (
	"slices"

	"github.com/migrate/migrate/transform/budget"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/value"
)

// The checker gives a term a typed step beside its node, if the term is of a common kind and all
// its parts have one. A step computes with operands, so it allocates nothing. It knows only the plain
// case: at a fault or an odd value it declines, and the general path runs the whole expression.
//
// Steps add up the very price that the general path would charge, and the budget is charged only
// once they have a result. So a record's verdict does not depend on the path that it took.

// typedStep leaves its value in stack[0], and may use the rest. It reports false to decline.
type typedStep func(m *Machine, stack []operand) bool

// kernel is a function as a typed step calls it. It leaves its result in args[0], or declines.
type kernel func(m *Machine, args []operand) bool

// typedTerm is what a term has for typed steps.
type typedTerm struct {
	step typedStep // nil if the term needs the general path
	// known is set if the record plays no part. It has one value, or the items of a list, which has no step.
	known []operand
	price int // of computing what is known
}

const (
	callSteps = byteSteps * callCost
	// maxTypedSteps leaves long work to the general path. Since a byte costs a step or more,
	// it also keeps a typed run within the limit of bytes.
	maxTypedSteps = 1 << 20
	stackSize     = 32
)

// RunTyped runs the expression by its typed steps. It returns the result with its type, which is
// nil for null. The result is good until the machine is used again, and the caller may change it.
// If it reports false it has not decided anything: call RunGeneral.
func (p *Program) RunTyped(m *Machine, in *Input) (*value.Scalar, *model.Type, bool) {
	if p.typed == nil {
		return nil, nil, false
	}
	m.in = in
	m.price = runSteps
	m.decoded = 0
	m.texts = m.texts[:0]
	if !p.typed(m, m.operands[:]) || m.price > maxTypedSteps {
		return nil, nil, false
	}
	if in.Budget != nil && !in.Budget.Spend(m.price) {
		return nil, nil, false // the budget stays exceeded, which the general path reports
	}
	return &m.scalar, m.operands[0].store(&m.scalar), true
}

// TypedResult returns the type that RunTyped usually gives, or nil if there is none.
func (p *Program) TypedResult() *model.Type {
	if p.typed == nil {
		return nil
	}
	return plainTypes[classOfType(p.result)]
}

func typedConstant(v any, price int) typedTerm {
	var constant operand
	if !constant.setPlain(v) {
		return typedTerm{}
	}
	step := func(m *Machine, stack []operand) bool {
		m.price += price
		stack[0] = constant
		return true
	}
	return typedTerm{step: step, known: []operand{constant}, price: price}
}

func (t typedTerm) isConstant() bool { return t.step != nil && t.known != nil }
func (t typedTerm) isList() bool     { return t.step == nil && t.known != nil }

// typedList is for an array of constants, which only `in` can use.
func typedList(items []term) typedTerm {
	list := typedTerm{known: []operand{}, price: callSteps}
	for _, item := range items {
		if !item.typed.isConstant() {
			return typedTerm{}
		}
		list.known = append(list.known, item.typed.known[0])
		list.price += item.typed.price
	}
	list.price += listWeight(list.known)
	return list
}

func listWeight(items []operand) int {
	weight := byteSteps * valueCost
	for i := range items {
		weight += items[i].weight()
	}
	return weight
}

func typedCondition(test typedStep) typedStep {
	if test == nil {
		return nil
	}
	return func(m *Machine, stack []operand) bool {
		m.price += callSteps
		return test(m, stack) && stack[0].class == boolean
	}
}

// typedChoice takes a test from typedCondition.
func typedChoice(test, yes, no typedStep) typedStep {
	if test == nil || yes == nil || no == nil {
		return nil
	}
	return func(m *Machine, stack []operand) bool {
		if !test(m, stack) {
			return false
		}
		if stack[0].n != 0 {
			return yes(m, stack)
		}
		return no(m, stack)
	}
}

func typedCoalesce(first, rest typedStep) typedStep {
	if first == nil || rest == nil {
		return nil
	}
	return func(m *Machine, stack []operand) bool {
		m.price += callSteps
		return first(m, stack) && (stack[0].class != 0 || rest(m, stack))
	}
}

// foldable are the functions that are computed once if their arguments are constants, as in -5 and date("2024-01-01").
var foldable = []string{"-", "date", "timestamp", "local_timestamp", "decimal", "double"}

// typedCall is the counterpart of dispatch, for the forms that the checker has chosen.
func typedCall(name string, forms []signature, args []term) typedTerm {
	if name == "in" && args[1].typed.isList() {
		return typedTerm{step: typedMembership(args[0].typed.step, args[1].typed)}
	}
	steps := make([]typedStep, len(args))
	for i, arg := range args {
		steps[i] = arg.typed.step
		if steps[i] == nil {
			return typedTerm{}
		}
	}
	if len(args) == 1 && args[0].typed.isConstant() && slices.Contains(foldable, name) {
		return fold(dispatch(name, forms), args[0].typed)
	}
	run := kernels[name]
	if forms[0].kernel != nil {
		run = forms[0].kernel(args)
	}
	if run == nil {
		return typedTerm{}
	}
	takesNull := forms[0].takesNull
	return typedTerm{step: func(m *Machine, stack []operand) bool {
		if len(stack) < len(steps) {
			return false
		}
		hasNull := false
		price := functionSteps // no function that has a kernel is cheap for the classes of operands
		for i, step := range steps {
			if !step(m, stack[i:]) {
				return false
			}
			hasNull = hasNull || stack[i].class == 0
			price += stack[i].weight()
		}
		m.price += callSteps
		if hasNull && !takesNull {
			stack[0].setInt(0, 0)
			return true
		}
		m.price += price
		if m.price > maxTypedSteps || !run(m, stack[:len(steps)]) {
			return false
		}
		m.price += stack[0].numberSteps()
		return true
	}}
}

// fold calls a function on a constant by the general path, and keeps the result and its price.
func fold(run implementation, arg typedTerm) typedTerm {
	var v any
	var s value.Scalar
	if t := arg.known[0].store(&s); t != nil {
		v = s.Plain(t)
	}
	m := &Machine{budget: baseBudget, steps: new(budget.Budget)}
	result, err := run(m, []any{v})
	if err != nil {
		return typedTerm{}
	}
	return typedConstant(result, arg.price+callSteps+int(m.steps.Spent()))
}

func typedMembership(item typedStep, list typedTerm) typedStep {
	if item == nil {
		return nil
	}
	price := list.price + callSteps + functionSteps + listWeight(list.known)
	return func(m *Machine, stack []operand) bool {
		if !item(m, stack) {
			return false
		}
		m.price += price + stack[0].weight()
		for i := range list.known {
			same, ok := m.equalOperands(&stack[0], &list.known[i])
			if same || !ok {
				stack[0].setBool(true)
				return ok
			}
		}
		stack[0].setBool(false)
		return true
	}
}
