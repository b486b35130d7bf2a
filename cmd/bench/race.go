package main

import (
	"context"
	"slices"
	"strings"
)

// entrant is a contender that -contenders can choose for the race.
type entrant struct {
	key   string
	enter func(*rig) contender
}

const migrateName = "migrate run"

var entrants = []entrant{
	{"plain", (*rig).plainCopy},
	{"migrate", func(r *rig) contender { return r.migrateRun(migrateName, orders(0)) }},
	{"expression", func(r *rig) contender { return r.migrateRun(migrateName+", one expression", ordersWithExpression()) }},
	{"streams", (*rig).kafkaStreams},
	{"flink", func(r *rig) contender { return r.flinkSQL("Flink SQL", withBareCasts) }},
	{"flink-exported", func(r *rig) contender { return r.flinkSQL("Flink SQL, as exported", asExported) }},
}

func entrantKeys() string {
	var keys []string
	for _, e := range entrants {
		keys = append(keys, e.key)
	}
	return strings.Join(keys, ",")
}

func raceSuite(ctx context.Context, r *rig) error {
	var contenders []contender
	for _, e := range entrants {
		if slices.Contains(r.contenders, e.key) {
			contenders = append(contenders, e.enter(r))
		}
	}
	results, err := r.raceTwoSizes(ctx, "orders", orders(0), r.records, r.broker, contenders...)
	if err != nil {
		return err
	}
	printAgainstPeers(results)
	if r.chart == "" {
		return nil
	}
	var slopes []series
	for _, result := range results {
		slopes = append(slopes, result.slope())
	}
	return writeChart(r.chart, slopes)
}

// printAgainstPeers compares migrate with each peer, if both took part.
func printAgainstPeers(results []twoSizes) {
	i := slices.IndexFunc(results, func(t twoSizes) bool { return t.name == migrateName })
	if i < 0 {
		return
	}
	ours := results[i].slope()
	var rows [][]string
	for _, result := range results {
		if result.peer {
			peer := result.slope()
			rows = append(rows, []string{peer.name, ratio(ours, peer, thousandsPerCPUSecond), ratio(ours, peer, thousandsPerSecond), ratio(ours, peer, peakMemory)})
		}
	}
	if len(rows) > 0 {
		printTable("migrate run, as a multiple of each peer", []string{"", "records a CPU-second", "records a second", "peak memory"}, rows)
	}
}

func protobufSuite(ctx context.Context, r *rig) error {
	w := protobufOrders()
	_, err := r.raceTwoSizes(ctx, "Protobuf orders", w, r.records, r.broker, r.plainCopy(), r.migrateRun(migrateName, w))
	return err
}
