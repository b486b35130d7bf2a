package pipeline

import (
	"context"

	"github.com/migrate/migrate/pipeline/registry"
	"github.com/migrate/migrate/transform"
)

// What [Cluster.Schemas] takes beside the number of a version.
const (
	AllVersions   = 0
	LatestVersion = -1
)

// Schemas returns the live versions of a subject, oldest first, or just one. It needs only the registry.
func (c *Cluster) Schemas(ctx context.Context, subject string, version int) ([]*transform.Schema, error) {
	var err error
	versions := make([]registry.Version, 1)
	switch version {
	case AllVersions:
		versions, err = c.conn.Registry.Versions(ctx, subject)
	case LatestVersion:
		versions[0], err = c.conn.Registry.Latest(ctx, subject)
	default:
		versions[0], err = c.conn.Registry.Version(ctx, subject, version)
	}
	if err != nil {
		return nil, err
	}
	schemas := make([]*transform.Schema, len(versions))
	for i, v := range versions {
		if schemas[i], err = transform.ParseSchema(v.Text); err != nil {
			return nil, err
		}
	}
	return schemas, nil
}
