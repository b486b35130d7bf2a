package main

import "runtime"

// The settings of both peers' Kafka clients. Java's defaults are for small traffic: batches of 16 KiB,
// and socket buffers of a fixed size, where -1 lets the system grow them as it does for a Go program.
var (
	peerConsumer = map[string]string{"receive.buffer.bytes": "-1"}
	peerProducer = map[string]string{"batch.size": "262144", "linger.ms": "100", "send.buffer.bytes": "-1"}
)

func peerThreads(s *source) int { return min(runtime.NumCPU(), s.partitions) }
