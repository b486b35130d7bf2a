//go:build unix

package main

import (
	"math/rand/v2"
	"slices"
)

type kind string

const (
	workerKilled   kind = "worker killed and restarted"
	workerReplaced kind = "worker killed and replaced"
	workerFrozen   kind = "worker frozen"
	workerStopped  kind = "worker stopped and restarted"
	workerJoins    kind = "worker joins"
	workerLeaves   kind = "worker leaves"
	connectionsCut kind = "all connections cut"
	answerLost     kind = "answer lost"
	requestLost    kind = "request lost"
	outage         kind = "no connection for a while"
	replayKilled   kind = "replay killed"
	brokerKilled   kind = "broker killed"
	brokerStopped  kind = "broker stopped"
	brokerFrozen   kind = "broker frozen"
)

// kinds has the share of each, in percent. A broker's fault takes ten times as long as the others to heal.
var kinds = []struct {
	kind    kind
	percent int
}{
	{workerKilled, 26}, {workerReplaced, 4}, {workerFrozen, 12}, {workerStopped, 12}, {workerJoins, 7}, {workerLeaves, 7},
	{connectionsCut, 8}, {answerLost, 11}, {requestLost, 4}, {outage, 3}, {replayKilled, 3},
	{brokerKilled, 1}, {brokerStopped, 1}, {brokerFrozen, 1},
}

type fault struct {
	kind kind
	// at is the share of the records that are copied by then, from 0 to 1.
	at float64
	// delay is a share of the longest gap between the faults of a burst.
	delay float64
	// length is a share of the longest that its kind lasts, and choice picks its broker or its request.
	length float64
	choice int
}

// schedule returns faults in order. They come in bursts at random points, so most come while others last.
// Every kind is among them, if the count allows.
func schedule(seed uint64, count, burst int) []fault {
	random := rand.New(rand.NewPCG(seed, 0))
	var chosen, deck []kind
	for _, k := range kinds {
		chosen = append(chosen, k.kind)
		deck = append(deck, slices.Repeat([]kind{k.kind}, k.percent)...)
	}
	for len(chosen) < count {
		shuffle(random, deck)
		chosen = append(chosen, deck...)
	}
	chosen = chosen[:count]
	shuffle(random, chosen)

	points := make([]float64, count)
	for i := range points {
		points[i] = random.Float64()
	}
	slices.Sort(points)

	faults := make([]fault, count)
	workers := firstWorkers
	for i, k := range chosen {
		switch {
		case k == workerJoins && workers < mostWorkers, k == workerLeaves && workers == fewestWorkers:
			k = workerJoins
			workers++
		case k == workerJoins, k == workerLeaves:
			k = workerLeaves
			workers--
		}
		faults[i] = fault{kind: k, at: points[i-i%burst], delay: random.Float64(), length: random.Float64(), choice: random.IntN(1 << 20)}
	}
	return faults
}

func shuffle(random *rand.Rand, kinds []kind) {
	random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
}
