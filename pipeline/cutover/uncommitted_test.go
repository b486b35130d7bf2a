package cutover_test

import (
	"testing"

	"github.com/migrate/migrate/pipeline/internal/testjob"
)

func TestAPartitionWithNoOffsetStaysUnreadWhenTheSourceIsTrimmed(t *testing.T) {
	for name, edits := range map[string]testjob.Edits{"partitions kept": {}, "placed by key": {Target: "partitions: 1"}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, edits, 2)
			f.Produce(f.Order(0, 0), f.Order(0, 1))
			f.CatchUp()
			f.Produce(f.Order(1, 2), f.Order(1, 3), f.Order(1, 4))
			f.CatchUp()
			f.Commit(group, source, offsets{0: 2})
			f.run(execute)
			f.wantUnread(2, 3, 4)

			f.Trim(source, 1, 2)
			if r := f.run(execute); r.Changed {
				t.Errorf("the second call: %s", text(r))
			}
			f.wantUnread(2, 3, 4)
		})
	}
}
