package mapping

import (
	"fmt"

	"github.com/migrate/migrate/transform/finding"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/plan/planfile"
)

// account makes sure that everything at a source place reaches the target, or is dropped by a step.
// owner is the nearest place above it that a rule converts, and husks is that rule's list.
func (b *binder) account(p, owner *place, husks *[]Husk) {
	claim := p.claim()
	switch {
	case claim != nil && claim.Op == planfile.Drop:
		b.dropped(p, claim)
		b.accountRescued(p, owner, husks)
		return
	case p.whole:
		if p.husk {
			*husks = append(*husks, Husk{Hops: p.hopsFrom(owner), Whole: p.typ})
		}
		return
	case p.rule != nil:
		owner, husks = p, &p.rule.Husks
	case claim != nil && claim.broken:
		return
	case claim != nil:
		b.report(finding.Error, "unreachable-target", p, claim, "rename its parent too, or correct `to`",
			"%s cannot move to %s, which another step fills or which does not come from the same array or map", p, claim.target)
		return
	case p.touched || p.typ.Kind != model.Array && p.typ.Kind != model.Map && len(p.stepsInside()) > 0:
		if p.typ.Kind == model.Record {
			*husks = append(*husks, Husk{Hops: p.hopsFrom(owner)})
		}
	default:
		b.lost(p)
		return
	}
	for _, kid := range p.children() {
		b.account(kid, owner, husks)
	}
}

// accountRescued accounts for what other steps take out of a dropped place. Being more specific,
// they win, so the drop does not cover what those parts lose on their way.
func (b *binder) accountRescued(p, owner *place, husks *[]Husk) {
	if !p.touched {
		return
	}
	for _, kid := range p.children() {
		if kid.whole || kid.rule != nil {
			b.account(kid, owner, husks)
		} else {
			b.accountRescued(kid, owner, husks)
		}
	}
}

func (b *binder) dropped(p *place, by *step) {
	path := p.String()
	if by.source.Anchor != "" {
		path = by.source.String()
	}
	summary := "dropped"
	if p.touched {
		summary = "the rest of it dropped"
	}
	b.changes.note(Dropped, path, by, summary).LosesData = !p.whole
}

func (b *binder) lost(p *place) {
	if b.entry.meantByMisspelt(p) {
		return
	}
	b.report(finding.Error, "field-lost", p, nil, fmt.Sprintf("`rename` it, or add `drop: %s` if it may go", p),
		"source field %s would be lost", p)
}
