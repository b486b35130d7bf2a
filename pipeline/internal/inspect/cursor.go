package inspect

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Cursor is for long ranges: it fetches one batch ahead of its reader, and
// tells what retention took away before it got there.
type Cursor struct {
	// Deleted counts the offsets so far that retention had removed, and Floor is the offset after the last of them.
	Deleted, Floor int64

	batches  <-chan batch
	records  []*kgo.Record
	at, to   int64
	advanced func(offsets int64)
	ctx      context.Context
	err      error
}

// Read starts on the same records as Records. It reads until the range or the
// context ends, and calls advanced with the number of offsets in each batch.
func (l *Log) Read(ctx context.Context, partition int32, from, to int64, advanced func(offsets int64)) *Cursor {
	batches := make(chan batch)
	go func() {
		defer close(batches)
		for b := range l.batches(ctx, partition, from, to) {
			select {
			case batches <- b:
			case <-ctx.Done():
				return
			}
		}
	}()
	return &Cursor{batches: batches, at: from, to: to, advanced: advanced, ctx: ctx}
}

// Next returns the next record, or nil at the end of the range and after an error.
func (c *Cursor) Next() *kgo.Record {
	for len(c.records) == 0 {
		if c.at >= c.to || c.err != nil {
			return nil
		}
		c.receive()
	}
	r := c.records[0]
	c.records = c.records[1:]
	return r
}

func (c *Cursor) receive() {
	b, ok := <-c.batches
	if !ok {
		b.err = c.ctx.Err()
	}
	if c.err = b.err; c.err != nil {
		return
	}
	if b.deleted {
		c.Deleted, c.Floor = c.Deleted+b.next-c.at, b.next
	}
	c.advanced(b.next - c.at)
	c.records, c.at = b.records, b.next
}

// Err says why Next stopped short of the end.
func (c *Cursor) Err() error { return c.err }
