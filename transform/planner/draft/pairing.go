package draft

import (
	"fmt"
	"slices"

	"github.com/migrate/migrate/transform/plan/planfile"
)

// takeSchemas gives each source version to an entry, and each entry its target.
func (s *section) takeSchemas() error {
	sources, err := s.sources()
	if err != nil {
		return err
	}
	targets, err := versionsOf(s.side.To)
	if err != nil {
		return err
	}
	if s.key && len(targets) > 1 {
		return fmt.Errorf("a key has one target schema, and %d are given", len(targets))
	}
	s.byName = !s.key && (s.byName || len(s.types) > 1 || len(targets) > 1 || sharesAFile(sources))
	for _, v := range sources {
		if err := s.takeSource(v); err != nil {
			return err
		}
	}
	if len(s.types) == 0 && len(targets) > 0 {
		return fmt.Errorf("there is a target schema for the %s, and no source schema", s.noun())
	}
	return s.takeTargets(targets)
}

// sources returns the source versions, each with its root chosen. Of a schema that declares
// several and names none, they are those that the samples use, or else the one named like a target.
func (s *section) sources() ([]version, error) {
	given, err := versionsOf(s.side.From)
	if err != nil {
		return nil, err
	}
	names := sampledRoots(s.side.Samples)
	for _, t := range s.types {
		names = append(names, t.from[len(t.from)-1].rootName)
	}
	if len(names) == 0 {
		for _, to := range s.side.To {
			names = append(names, to.Root)
		}
	}
	var sources []version
	for _, v := range given {
		before := len(sources)
		for _, name := range names {
			if chosen, ok := v.withRoot(name); ok && !slices.ContainsFunc(sources[before:], chosen.is) {
				sources = append(sources, chosen)
			}
		}
		if len(sources) == before {
			sources = append(sources, v)
		}
	}
	return sources, nil
}

// sharesAFile reports whether two of the versions are different messages of one schema.
func sharesAFile(versions []version) bool {
	roots := map[string]string{}
	for _, v := range versions {
		if root, seen := roots[v.fingerprint]; seen && root != v.rootName {
			return true
		}
		roots[v.fingerprint] = v.rootName
	}
	return false
}

func (s *section) takeSource(v version) error {
	if slices.ContainsFunc(s.types, func(t *recordType) bool {
		return slices.ContainsFunc(t.from, v.is) && (t.entry.Unframed() || !s.unframed)
	}) {
		return nil
	}
	i := slices.IndexFunc(s.types, func(t *recordType) bool {
		return t.entry.Unframed() == s.unframed && (!s.byName || t.likeness(v) >= aliased)
	})
	if i < 0 {
		if info := v.Format.Info(); s.unframed && !info.SelfDelimiting {
			return fmt.Errorf("%s: %s cannot be read without registry framing; describe plain JSON with a JSON Schema", v.Source.Name, info.Name)
		}
		entry := &planfile.Entry{}
		if s.unframed {
			entry.Framing = planfile.NoFraming
		}
		i, s.types = len(s.types), append(s.types, &recordType{entry: entry})
	}
	t := s.types[i]
	t.from = append(t.from, v)
	return nil
}

func (s *section) takeTargets(targets []version) error {
	var unpaired []*recordType
	used := make([]bool, len(targets))
	for _, t := range s.types {
		best, most := -1, unrelated
		for i, to := range targets {
			if likeness := t.likeness(t.choose(to)); likeness > most {
				best, most = i, likeness
			}
		}
		if !s.byName && len(targets) == 1 {
			best = 0
		}
		if best < 0 {
			unpaired = append(unpaired, t)
			continue
		}
		used[best] = true
		t.setTarget(t.choose(targets[best]))
	}
	var spare []version
	for i, to := range targets {
		if !used[i] {
			spare = append(spare, to)
		}
	}
	return s.takeSpareTargets(unpaired, spare)
}

// takeSpareTargets settles the types and the targets that no name has paired.
func (s *section) takeSpareTargets(types []*recordType, targets []version) error {
	if len(types) == 1 && len(targets) == 1 {
		types[0].setTarget(targets[0])
		if len(s.types) > 1 {
			s.guess(types[0], fmt.Sprintf("guessed that %s becomes %s, as the only types left", types[0].from[0].name(), targets[0].name()))
		}
		return nil
	}
	s.unused = targets
	for _, t := range types {
		switch first := s.types[0]; {
		case t.to.Schema != nil:
		case s.byName:
			t.setTarget(t.from[len(t.from)-1])
			s.guess(t, t.to.name()+" has no new schema, so it keeps its latest")
		case first.to.Schema != nil: // the same type in another framing
			t.setTarget(first.to)
		default:
			return fmt.Errorf("there is a source schema for the %s, and no target schema", s.noun())
		}
	}
	return nil
}

func (s *section) guess(t *recordType, why string) {
	if !s.accept {
		t.doubts = why + "; delete this line to confirm"
	}
}

func (t *recordType) setTarget(to version) {
	if t.to.Schema == nil || !t.to.is(to) {
		t.to, t.newTo = to, true
	}
}

// choose picks, in a target that names no root, the one that this type is called.
func (t *recordType) choose(to version) version {
	for _, v := range []version{t.to, t.from[len(t.from)-1]} {
		if chosen, ok := to.withRoot(v.rootName); ok {
			return chosen
		}
	}
	return to
}

// likeness is that of v to the closest of the type's schemas.
func (t *recordType) likeness(v version) int {
	most := unrelated
	for _, own := range t.from {
		most = max(most, own.likeness(v))
	}
	if t.to.Schema != nil {
		most = max(most, t.to.likeness(v))
	}
	return most
}
