package registry

import (
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/migrate/migrate/transform/format/framing"
)

const (
	// missLife spares the registry a request for each record of an unknown id. It is short because
	// a replica that lags may know the id in a moment.
	missLife = time.Second
	// mostMisses bounds memory on a topic of garbage, where each record claims another id.
	mostMisses = 1024
)

// subjectID is an id with the subject that it is asked for with, as each context has its own ids.
type subjectID struct {
	subject string
	id      framing.ID
}

// cache holds what never changes in a registry: the schema of an id, and of a subject's version.
type cache struct {
	writers  sync.Map // subjectID → *Writer
	versions sync.Map // sr.SubjectVersion → stored

	mu     sync.Mutex
	misses map[subjectID]time.Time
}

func (c *cache) version(at sr.SubjectVersion) (stored, bool) {
	v, _ := c.versions.Load(at)
	s, ok := v.(stored)
	return s, ok
}

func (c *cache) missedLately(id subjectID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.misses[id]) < missLife
}

func (c *cache) miss(id subjectID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.misses == nil || len(c.misses) >= mostMisses {
		c.misses = map[subjectID]time.Time{}
	}
	c.misses[id] = time.Now()
}
