package cutover

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/internal/topic"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/transform/finding"
)

// finishTimeout bounds how long workers wait for a finish whose writer has died.
const finishTimeout = 30 * time.Second

// finish records the end of both topics.
//
// The entry is written first, and committed only if the source has not grown by
// then. A worker that commits after the entry sees it and gives up; one that
// committed before it can only have copied a record that the check then finds.
func (k *cutover) finish(ctx context.Context) error {
	entry := state.Finish{Generation: k.Job.Job.Generation, SourceEnds: k.Source.Ends, TargetEnds: k.Target.Ends, At: time.Now().UTC()}
	record, err := state.Record(k.Plan.Name, entry)
	if err != nil {
		return err
	}
	client, err := k.Cluster.NewClient(kgo.TransactionalID(state.Group(k.Plan.Name)+".cutover"),
		kgo.TransactionTimeout(finishTimeout), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	if err != nil {
		return err
	}
	defer client.Close()
	// An interrupt must not leave the outcome in doubt.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishTimeout)
	defer cancel()

	if err = client.BeginTransaction(); err == nil {
		err = client.ProduceSync(ctx, record).FirstErr()
	}
	if err == nil {
		err = k.confirmFinish(ctx)
	}
	if ended := client.EndTransaction(ctx, err == nil); err == nil {
		err = ended
	}
	if err != nil {
		return fmt.Errorf("finish job %s: %w", k.Plan.Name, err)
	}
	// The commit is certain now, and visible once its marker has been written.
	if _, err := state.Load(ctx, k.Cluster, k.Plan.Name, state.Options{Settled: true}); err != nil {
		return err
	}
	k.Finish, k.report.Changed = &entry, true
	return nil
}

func (k *cutover) confirmFinish(ctx context.Context) error {
	now, err := state.Load(ctx, k.Cluster, k.Plan.Name, state.Options{})
	if err != nil {
		return err
	}
	ends, err := topic.Ends(ctx, k.Cluster, k.Source.Name)
	switch {
	case err != nil:
		return err
	case !slices.Equal(ends, k.Source.Ends):
		return finding.Refuse(ruleQuiet, "a producer wrote to "+k.Source.Name+" after the checks", "stop it, let the job catch up, and try again")
	case now.Job.RevisionOrZero() != k.Job.Job.Revision || now.Finish != nil:
		return finding.Refuse("job-changed", "the job changed after the checks", "try again")
	}
	return nil
}
