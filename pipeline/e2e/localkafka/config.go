package localkafka

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// sessionTimeout is how long a dead broker goes on leading its partitions.
const sessionTimeout = 4 * time.Second

func (c *Cluster) serverProperties(b *broker, options Options) string {
	listeners := "PLAINTEXT://" + b.plain
	protocols := "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT"
	if options.Secured != "" || options.ACLs {
		listeners += ",SECURED://" + b.secured
		protocols += ",SECURED:" + cmp.Or(options.Secured, "SASL_PLAINTEXT")
	}
	replicas := fmt.Sprint(len(c.quorum()))
	inSync := fmt.Sprint(len(c.quorum())/2 + 1)
	config := map[string]string{
		"log.dirs":                       filepath.Join(b.dir, "data"),
		"listeners":                      listeners,
		"advertised.listeners":           listeners,
		"listener.security.protocol.map": protocols,
		"auto.create.topics.enable":      "false",

		"default.replication.factor":               replicas,
		"min.insync.replicas":                      inSync,
		"offsets.topic.replication.factor":         replicas,
		"transaction.state.log.replication.factor": replicas,
		"transaction.state.log.min.isr":            inSync,

		// The rest only make a small broker quick to start and to react.
		"offsets.topic.num.partitions":                                fmt.Sprint(InternalPartitions),
		"transaction.state.log.num.partitions":                        fmt.Sprint(InternalPartitions),
		"group.initial.rebalance.delay.ms":                            "0",
		"group.min.session.timeout.ms":                                "1000",
		"transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
		"log.cleaner.dedupe.buffer.size":                              "8388608",
	}
	if c.version.needsZooKeeper() {
		c.configureZooKeeper(b, config)
	} else {
		c.configureKRaft(b, config)
	}
	if options.ACLs {
		c.configureACLs(config)
	}
	maps.Copy(config, options.Config)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(config)) {
		fmt.Fprintf(&text, "%s=%s\n", name, config[name])
	}
	return text.String()
}

// quorum returns the brokers that hold the cluster's metadata. Of two, that is the first, so that the second can be lost.
func (c *Cluster) quorum() []*broker {
	if len(c.brokers) == 2 {
		return c.brokers[:1]
	}
	return c.brokers
}

func (c *Cluster) configureKRaft(b *broker, config map[string]string) {
	var voters []string
	for _, voter := range c.quorum() {
		voters = append(voters, fmt.Sprintf("%d@%s", voter.id, voter.controller))
	}
	config["node.id"] = fmt.Sprint(b.id)
	config["controller.quorum.voters"] = strings.Join(voters, ",")
	config["controller.listener.names"] = "CONTROLLER"
	config["broker.session.timeout.ms"] = fmt.Sprint(sessionTimeout.Milliseconds())
	config["broker.heartbeat.interval.ms"] = "500"
	config["process.roles"] = "broker"
	if slices.Contains(c.quorum(), b) {
		config["process.roles"] += ",controller"
		config["listeners"] += ",CONTROLLER://" + b.controller
	}
}

func (c *Cluster) configureZooKeeper(b *broker, config map[string]string) {
	config["broker.id"] = fmt.Sprint(b.id)
	config["zookeeper.connect"] = c.zooKeeperAddress
	config["zookeeper.session.timeout.ms"] = fmt.Sprint(sessionTimeout.Milliseconds())
	config["zookeeper.connection.timeout.ms"] = fmt.Sprint(startTimeout.Milliseconds()) // both start at once
}

func (c *Cluster) configureACLs(config map[string]string) {
	config["authorizer.class.name"] = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
	if c.version.needsZooKeeper() {
		config["authorizer.class.name"] = "kafka.security.authorizer.AclAuthorizer"
	}
	config["super.users"] = "User:ANONYMOUS"
	config["listener.name.secured.sasl.enabled.mechanisms"] = "PLAIN"
	config["listener.name.secured.plain.sasl.jaas.config"] =
		fmt.Sprintf("org.apache.kafka.common.security.plain.PlainLoginModule required user_%s=%q;", User, Password)
}

// newClusterID returns 16 random bytes in Kafka's base64, without the leading dash that its tools take for a flag.
func newClusterID() string {
	return fmt.Sprintf("local%016xA", rand.Uint64())
}
