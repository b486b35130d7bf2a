package main

import (
	"context"
	"time"
)

// hotSuite shows how much one partition gets of a fetch, where each fetch costs a round trip.
func hotSuite(ctx context.Context, r *rig) error {
	far, err := startLink(r.broker, 30*time.Millisecond, 0)
	if err != nil {
		return err
	}
	defer far.close()
	w := orders(0)
	w.hot = true
	_, err = r.raceTwoSizes(ctx, "orders (in one partition, 30 ms away)", w, r.records/5, far.address(), r.builds(w)...)
	return err
}
