package job

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Worker is a member of a job's group. One that was killed stays a member until its session times out.
type Worker struct {
	Name       string  `json:"name"`
	Host       string  `json:"host"`       // as the broker sees it
	Partitions []int32 `json:"partitions"` // of the source; empty during a rebalance
}

// Workers lists the workers of the job, by name.
func (j *Job) Workers(ctx context.Context) ([]Worker, error) {
	group := j.Group()
	described, err := j.To.DescribeGroups(ctx, group)
	if err != nil {
		return nil, err
	}
	workers := []Worker{}
	for _, member := range described[group].Members {
		if member.InstanceID == nil {
			continue
		}
		w := Worker{Name: *member.InstanceID, Host: member.ClientHost, Partitions: []int32{}}
		if assigned, ok := member.Assigned.AsConsumer(); ok {
			for _, t := range assigned.Topics {
				w.Partitions = append(w.Partitions, t.Partitions...)
			}
		}
		slices.Sort(w.Partitions)
		workers = append(workers, w)
	}
	slices.SortFunc(workers, func(a, b Worker) int { return cmp.Compare(a.Name, b.Name) })
	return workers, nil
}

// MayHaveWorkers is for a command that can do without the right to describe the job's group.
func (j *Job) MayHaveWorkers(ctx context.Context) (bool, error) {
	workers, err := j.Workers(ctx)
	if errors.Is(err, kerr.GroupAuthorizationFailed) {
		return true, nil
	}
	return len(workers) > 0, err
}
