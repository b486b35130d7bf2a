package localkafka

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/e2e/internal/toolcache"
)

const startTimeout = 4 * time.Minute

// leashed runs its arguments, and kills them when its standard input closes. We hold the other end,
// and the system closes that however we end, so that no JVM outlives a killed test.
const leashed = `
exec 3<&0
"$@" & jvm=$!
{ read -r _ <&3; kill -9 $jvm; } & guard=$!
wait $jvm
kill $guard 2>/dev/null
`

type broker struct {
	id                         int
	dir                        string
	java                       []string
	plain, secured, controller string

	leash io.Closer // nil unless started
	gone  chan struct{}
}

func newBroker(id int, parent string, java []string) (*broker, error) {
	b := &broker{id: id, dir: filepath.Join(parent, fmt.Sprint(id)), java: java}
	for _, address := range []*string{&b.plain, &b.secured, &b.controller} {
		var err error
		if *address, err = freeAddress(); err != nil {
			return nil, err
		}
	}
	return b, os.Mkdir(b.dir, 0o755)
}

func (b *broker) configFile() string { return filepath.Join(b.dir, "server.properties") }
func (b *broker) logFile() string    { return filepath.Join(b.dir, "server.log") }

func (b *broker) format(ctx context.Context, clusterID, properties string) error {
	if err := os.WriteFile(b.configFile(), []byte(properties), 0o600); err != nil {
		return err
	}
	tool := []string{"-XX:TieredStopAtLevel=1", "kafka.tools.StorageTool", "format", "--cluster-id=" + clusterID, "--config", b.configFile()}
	return toolcache.Run(ctx, b.java[0], slices.Concat(b.java[1:], tool)...)
}

// start returns when the broker serves, and knows of at least that many brokers.
func (b *broker) start(ctx context.Context, brokers int) error {
	log, err := os.Create(b.logFile())
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command("sh", slices.Concat([]string{"-c", leashed, "sh"}, b.java, []string{"kafka.Kafka", b.configFile()})...)
	cmd.Stdout, cmd.Stderr = log, log
	leash, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	gone := make(chan struct{})
	b.leash, b.gone = leash, gone
	go func() {
		_ = cmd.Wait() // it is always killed
		close(gone)
	}()
	return b.await(ctx, brokers)
}

func (b *broker) await(ctx context.Context, brokers int) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for !b.serves(ctx, brokers) {
		select {
		case <-b.gone:
			return fmt.Errorf("broker %d exited:\n%s", b.id, toolcache.Tail(b.logFile()))
		case <-ctx.Done():
			return fmt.Errorf("waiting for broker %d: %w\n%s", b.id, ctx.Err(), toolcache.Tail(b.logFile()))
		case <-time.After(200 * time.Millisecond):
		}
	}
	return nil
}

func (b *broker) serves(ctx context.Context, brokers int) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	client, err := kgo.NewClient(kgo.SeedBrokers(b.plain), kgo.RequestRetries(0))
	if err != nil {
		return false
	}
	defer client.Close()
	metadata, err := kadm.NewClient(client).BrokerMetadata(ctx)
	return err == nil && len(metadata.Brokers) >= brokers && slices.Contains(metadata.Brokers.NodeIDs(), int32(b.id))
}

func (b *broker) kill() {
	if b.leash != nil {
		b.leash.Close()
		<-b.gone
		b.leash = nil
	}
}
