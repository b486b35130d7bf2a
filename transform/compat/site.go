package compat

import (
	"slices"

	"github.com/migrate/migrate/transform/format/codec"
	"github.com/migrate/migrate/transform/model/fieldpath"
)

// site is one path, with its changes and what the registry has against them in each direction.
type site struct {
	path              string
	changes           []change // empty if only the registry sees a difference
	backward, forward []string
}

// sites puts a format's conflicts beside the changes that cause them.
type sites struct {
	list         []*site
	byNew, byOld pathIndex
}

// pathIndex holds sites by path, and by path without branches, which not every format names.
type pathIndex struct{ exact, loose map[string]*site }

func newPathIndex() pathIndex { return pathIndex{map[string]*site{}, map[string]*site{}} }

func (x pathIndex) add(path fieldpath.Path, s *site) {
	x.exact[path.String()] = s
	if key := withoutBranches(path); x.loose[key] == nil {
		x.loose[key] = s
	}
}

func withoutBranches(path fieldpath.Path) string {
	path.Segments = slices.DeleteFunc(slices.Clone(path.Segments), func(s fieldpath.Segment) bool { return s.Kind == fieldpath.Branch })
	return path.String()
}

func newSites(changes []change) *sites {
	all := &sites{byNew: newPathIndex(), byOld: newPathIndex()}
	byPath := map[string]*site{}
	for _, c := range changes {
		path := c.path().String()
		s := byPath[path]
		if s == nil {
			s = &site{path: path}
			byPath[path], all.list = s, append(all.list, s)
		}
		s.changes = append(s.changes, c)
		if c.new.typ != nil {
			all.byNew.add(c.new.path, s)
		}
		if c.old.typ != nil {
			all.byOld.add(c.old.path, s)
		}
	}
	return all
}

func (all *sites) attach(backward, forward []codec.Conflict) {
	for _, c := range backward {
		s := all.at(c.Path, all.byNew, all.byOld)
		s.backward = append(s.backward, c.Message)
	}
	for _, c := range forward {
		s := all.at(c.Path, all.byOld, all.byNew)
		s.forward = append(s.forward, c.Message)
	}
}

// at returns the site of a conflict, or else a new one, so that no conflict is lost.
func (all *sites) at(path fieldpath.Path, reader, writer pathIndex) *site {
	exact, loose := path.String(), withoutBranches(path)
	for _, s := range []*site{reader.exact[exact], writer.exact[exact], reader.loose[loose], writer.loose[loose]} {
		if s != nil {
			return s
		}
	}
	s := &site{path: exact}
	all.list, reader.exact[exact] = append(all.list, s), s
	return s
}
