package mapping

import "github.com/migrate/migrate/transform/engine/expression"

// Expressions returns those of the section's steps.
func (e *Entry) Expressions() []*expression.Expression {
	var all []*expression.Expression
	for _, s := range e.steps {
		for _, o := range s.origins {
			if o.expr != nil {
				all = append(all, o.expr)
			}
		}
	}
	return all
}
