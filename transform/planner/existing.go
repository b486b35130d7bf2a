package planner

import (
	"slices"

	"github.com/migrate/migrate/transform/engine/expression"
	"github.com/migrate/migrate/transform/model"
	"github.com/migrate/migrate/transform/model/fieldpath"
	"github.com/migrate/migrate/transform/plan/planfile"
)

// claim is a node in the tree of the paths that a plan's existing steps name.
type claim struct {
	steps []*planfile.Step
	// viaExpression says that a step uses the source field, but not as it stands.
	viaExpression bool
	below         map[fieldpath.Segment]*claim
}

// claims holds the nodes that name one place: by its full path, or from the types around it.
type claims []*claim

// claimIndex holds such a tree for each anchor, on the source's side or on the target's.
type claimIndex struct{ byAnchor map[string]*claim }

// indexSteps skips paths that do not parse: those are for the plan's checker to report.
func indexSteps(steps []*planfile.Step) (sources, targets *claimIndex) {
	sources, targets = &claimIndex{map[string]*claim{}}, &claimIndex{map[string]*claim{}}
	for _, s := range steps {
		switch s.Op {
		case planfile.Drop:
			sources.add(s.Path.Value, s)
		case planfile.Rename:
			sources.add(s.Path.Value, s)
			targets.add(s.To.Value, s)
		default:
			targets.add(s.Path.Value, s)
		}
		for _, arm := range s.From {
			if !sources.add(arm.Value, s) {
				sources.addReads(arm.Value, s)
			}
		}
		if s.Op == planfile.Set {
			sources.addReads(s.Expr.Value, s)
		}
	}
	return sources, targets
}

func (x *claimIndex) add(path string, s *planfile.Step) bool {
	p, err := fieldpath.Parse(path)
	if err == nil {
		c := x.at(p)
		c.steps = append(c.steps, s)
	}
	return err == nil
}

// addReads claims the source fields that an expression uses up: all that an arm of a
// coalesce reads, but of those that a set reads only the one that it replaces.
func (x *claimIndex) addReads(source string, s *planfile.Step) {
	target, pathErr := fieldpath.Parse(s.Path.Value)
	e, err := expression.Parse(source)
	if err != nil || pathErr != nil {
		return
	}
	for _, read := range e.Reads() {
		var p fieldpath.Path
		if read.Root == expression.Item {
			p = fieldpath.Path{Anchor: target.Anchor, Segments: target.Segments[:InnermostItem(target)]}
		} else if read.Root != expression.Source {
			continue
		}
		for i, member := range read.Members {
			p = p.Child(fieldpath.Segment{Name: member})
			if s.Op == planfile.Set && p.String() == target.String() || s.Op == planfile.Coalesce && i == len(read.Members)-1 {
				x.at(p).viaExpression = true
			}
		}
	}
}

func (x *claimIndex) at(p fieldpath.Path) *claim {
	c := claimIn(x.byAnchor, p.Anchor)
	for _, s := range p.Segments {
		c = claimIn(c.below, s)
	}
	return c
}

func claimIn[K comparable](nodes map[K]*claim, key K) *claim {
	if nodes[key] == nil {
		nodes[key] = &claim{below: map[fieldpath.Segment]*claim{}}
	}
	return nodes[key]
}

func (x *claimIndex) root() claims { return claims(nil).with(x.byAnchor[""]) }

// enter adds the paths that are anchored at t.
func (x *claimIndex) enter(c claims, t *model.Type) claims {
	if t.Name == "" {
		return c
	}
	return c.with(x.byAnchor[t.Name]).with(x.byAnchor[t.ShortName()])
}

func (c claims) with(node *claim) claims {
	if node == nil {
		return c
	}
	return appendNew(slices.Clip(c), node)
}

func (c claims) down(s fieldpath.Segment) claims {
	var below claims
	for _, node := range c {
		below = below.with(node.below[s])
	}
	return below
}

// steps returns the steps of those kinds that name the place.
func (c claims) steps(ops ...planfile.Op) []*planfile.Step {
	var steps []*planfile.Step
	for _, node := range c {
		for _, s := range node.steps {
			if slices.Contains(ops, s.Op) {
				steps = append(steps, s)
			}
		}
	}
	return steps
}

func (c claims) has(ops ...planfile.Op) bool { return len(c.steps(ops...)) > 0 }

// any reports whether a step names the place.
func (c claims) any() bool {
	return slices.ContainsFunc(c, func(node *claim) bool { return len(node.steps) > 0 || node.viaExpression })
}

// goDeeper reports whether a step names something inside the place.
func (c claims) goDeeper() bool {
	return slices.ContainsFunc(c, func(node *claim) bool { return len(node.below) > 0 })
}

// fillInside reports whether a rename or an add names something inside the place.
func (c claims) fillInside() bool {
	for _, node := range c {
		for _, below := range node.below {
			if inner := (claims{below}); inner.has(planfile.Rename, planfile.Add) || inner.fillInside() {
				return true
			}
		}
	}
	return false
}

// takeElements reports whether a step moves or drops what an array or a map holds. Steps then say what the target's holds.
func (c claims) takeElements() bool {
	inner := slices.Concat(c.down(fieldpath.Segment{Kind: fieldpath.Element}), c.down(fieldpath.Segment{Kind: fieldpath.MapValue}))
	return len(inner) > 0 && (inner.has(planfile.Rename, planfile.Drop) || inner.takeElements())
}

// computed reports whether the plan gives the target field a value in every version.
func (c claims) computed() bool { return c.has(planfile.Set, planfile.Coalesce) }

// matchExisting makes the matches that the plan's renames and coalesces declare inside a pair of records.
func (s *scope) matchExisting(f frame) {
	targets := map[*planfile.Step]*field{}
	s.walkClaimed(f.to, s.targetClaims, func(step *planfile.Step, to *field) { targets[step] = to })
	s.walkClaimed(f.from, s.sourceClaims, func(step *planfile.Step, from *field) {
		if to := targets[step]; to != nil && len(from.matches) == 0 {
			s.accept(&match{from: from, to: to})
		}
	})
}

func (s *scope) walkClaimed(record *field, index *claimIndex, visit func(*planfile.Step, *field)) {
	for _, child := range record.expand(index) {
		for _, step := range child.claims.steps(planfile.Rename, planfile.Coalesce) {
			visit(step, child)
		}
		if child.claims.goDeeper() && s.mayOpen(child) {
			s.walkClaimed(child, index, visit)
		}
	}
}
