package main

import (
	"context"
	"fmt"
)

// sizeRatio is how many times the smaller source of a slope fits in the larger.
const sizeRatio = 5

// twoSizes is the runs of one contender on a smaller and a larger source.
type twoSizes struct {
	contender
	small, large series
}

// slope is what the further records of the larger source took, in each round. Both runs pay for
// start-up and warm-up, so those cancel out. Memory does not add up: its peak is the larger run's.
func (t twoSizes) slope() series {
	slope := series{name: t.name}
	for round, large := range t.large.samples {
		small := t.small.samples[round]
		slope.samples = append(slope.samples, sample{
			records: large.records - small.records,
			wall:    large.wall - small.wall,
			cpu:     large.cpu - small.cpu,
			peakMiB: large.peakMiB,
		})
	}
	return slope
}

// raceTwoSizes runs the contenders by turns, each on a fifth of the records and then on all, and prints their slopes.
func (r *rig) raceTwoSizes(ctx context.Context, what string, w workload, records int, broker string, contenders ...contender) ([]twoSizes, error) {
	small, err := r.fill(ctx, r.pinned(w), records/sizeRatio, partitions)
	if err != nil {
		return nil, err
	}
	defer r.deleteTopic(ctx, small.topic)
	large, err := r.fill(ctx, r.pinned(w), records, partitions)
	if err != nil {
		return nil, err
	}
	defer r.deleteTopic(ctx, large.topic)

	results := make([]twoSizes, len(contenders))
	for round := range max(r.runs, r.peerRuns) {
		for i, c := range contenders {
			if round >= r.runsOf(c) {
				continue
			}
			onSmall, err := r.takeTurn(ctx, small, broker, c, round)
			if err != nil {
				return nil, err
			}
			onLarge, err := r.takeTurn(ctx, large, broker, c, round)
			if err != nil {
				return nil, err
			}
			result := &results[i]
			result.contender = c
			result.small.samples = append(result.small.samples, onSmall)
			result.large.samples = append(result.large.samples, onLarge)
		}
	}
	printSlopes(what, small, large, results)
	return results, nil
}

func (r *rig) runsOf(c contender) int {
	if c.peer {
		return r.peerRuns
	}
	return r.runs
}

// printSlopes prints the slopes, and then the whole runs from which they come.
func printSlopes(what string, small, large *source, results []twoSizes) {
	seconds := func(s sample) float64 { return s.wall.Seconds() }
	first := results[0].slope()
	var slopes, whole [][]string
	for _, result := range results {
		slope := result.slope()
		slopes = append(slopes, []string{
			result.name, slope.spread(thousandsPerCPUSecond, 0), ratio(first, slope, thousandsPerCPUSecond),
			slope.spread(thousandsPerSecond, 0), slope.spread(peakMemory, 0),
		})
		whole = append(whole, []string{
			result.name, result.small.spread(cpuSeconds, 1), result.large.spread(cpuSeconds, 1),
			result.small.spread(seconds, 1), result.large.spread(seconds, 1),
		})
	}
	printTable(fmt.Sprintf("The slope from %d to %s, in batches of %d bytes", small.records, large.describe(what), large.batchBytes),
		[]string{"", "1,000 records a CPU-second", "CPU against " + first.name, "1,000 records a second", "peak MiB"}, slopes)
	printTable("The whole runs, with start-up and warm-up", []string{
		"", fmt.Sprint("CPU seconds, ", small.records), fmt.Sprint("CPU seconds, ", large.records),
		fmt.Sprint("seconds, ", small.records), fmt.Sprint("seconds, ", large.records),
	}, whole)
}
