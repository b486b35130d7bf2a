package localkafka

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

func serverProperties(b *broker, all []*broker, options Options) string {
	var voters []string
	for _, peer := range all {
		voters = append(voters, fmt.Sprintf("%d@%s", peer.id, peer.controller))
	}
	listeners, protocols := "PLAINTEXT://"+b.plain, "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT"
	if options.Secured != "" {
		listeners += ",SECURED://" + b.secured
		protocols += ",SECURED:" + options.Secured
	}
	replicas, inSync := fmt.Sprint(len(all)), fmt.Sprint(len(all)/2+1)
	config := map[string]string{
		"node.id":                        fmt.Sprint(b.id),
		"process.roles":                  "broker,controller",
		"log.dirs":                       filepath.Join(b.dir, "data"),
		"controller.quorum.voters":       strings.Join(voters, ","),
		"controller.listener.names":      "CONTROLLER",
		"listeners":                      listeners + ",CONTROLLER://" + b.controller,
		"advertised.listeners":           listeners,
		"listener.security.protocol.map": protocols,
		"auto.create.topics.enable":      "false",

		"default.replication.factor":               replicas,
		"min.insync.replicas":                      inSync,
		"offsets.topic.replication.factor":         replicas,
		"transaction.state.log.replication.factor": replicas,
		"transaction.state.log.min.isr":            inSync,

		// The rest only make a small broker quick to start and to react.
		"offsets.topic.num.partitions":                                "3",
		"transaction.state.log.num.partitions":                        "3",
		"group.initial.rebalance.delay.ms":                            "0",
		"group.min.session.timeout.ms":                                "1000",
		"transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
		"log.cleaner.dedupe.buffer.size":                              "8388608",
	}
	maps.Copy(config, options.Config)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(config)) {
		fmt.Fprintf(&text, "%s=%s\n", name, config[name])
	}
	return text.String()
}

// newClusterID returns 16 random bytes in Kafka's base64, without the leading dash that its tools take for a flag.
func newClusterID() string {
	return fmt.Sprintf("local%016xA", rand.Uint64())
}

var takenPorts sync.Map

// freeAddress picks a port below the range that the system gives to outgoing connections,
// one of which could otherwise take it while its broker is down.
func freeAddress() (string, error) {
	const first, count, tries = 20000, 12000, 100
	for range tries {
		address := fmt.Sprintf("127.0.0.1:%d", first+rand.IntN(count))
		if _, taken := takenPorts.LoadOrStore(address, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("no free port on 127.0.0.1")
}
