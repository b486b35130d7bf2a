package state

import (
	"strconv"
	"strings"
)

func (l *ledger) snapshot() (*Snapshot, error) {
	s := emptySnapshot()
	var job Job
	found, err := l.get(jobKey, &job)
	if err != nil {
		return nil, err
	}
	if !found {
		return s, nil
	}
	s.Job = &job
	s.Resolved = l.resolved[strconv.Itoa(job.Generation)]
	for key := range l.committed {
		if err := l.collect(key, s); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func emptySnapshot() *Snapshot {
	return &Snapshot{Partitions: map[int32]Partition{}, Resolutions: map[Position]Resolution{}}
}

// collect adds an entry to the snapshot if it is of the job's generation.
func (l *ledger) collect(key string, s *Snapshot) (err error) {
	var found bool
	switch {
	case strings.HasPrefix(key, partitionPrefix):
		var p Partition
		if found, err = l.get(key, &p); found && p.Generation == s.Job.Generation {
			s.Partitions[p.Partition] = p
		}
	case strings.HasPrefix(key, letterPrefix):
		var r Resolution
		if found, err = l.get(key, &r); found && r.Generation == s.Job.Generation {
			s.Resolutions[r.Source] = r
			s.Resolved++
		}
	case key == finishKey:
		var f Finish
		if found, err = l.get(key, &f); found && f.Generation == s.Job.Generation {
			s.Finish = &f
		}
	}
	return err
}
