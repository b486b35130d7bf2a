package connect

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/migrate/migrate/pipeline/kafka/retry"
)

// DescribeGroups gives a group that does not exist no members. It waits for a coordinator:
// a new cluster elects its first when it is asked for one, and a restarted broker loads its groups.
func (c *Cluster) DescribeGroups(ctx context.Context, names ...string) (groups kadm.DescribedGroups, err error) {
	err = retry.Do(ctx, func() error {
		groups, err = c.describeGroups(ctx, names)
		return err
	})
	return groups, err
}

func (c *Cluster) describeGroups(ctx context.Context, names []string) (kadm.DescribedGroups, error) {
	groups, err := c.Admin.DescribeGroups(ctx, names...)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("describe group %.200s: %w", strings.Join(names, ", "), err)
	}
	for _, name := range names {
		if err := groups[name].Err; err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
			return nil, fmt.Errorf("describe group %s: %w", name, err)
		}
	}
	return groups, nil
}
