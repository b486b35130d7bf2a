//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/e2e/kafkaproxy"
	"github.com/migrate/migrate/pipeline/e2e/kafkatest"
	"github.com/migrate/migrate/pipeline/e2e/localkafka"
	"github.com/migrate/migrate/pipeline/e2e/registrytest"
	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

// patience is how long any one wait may take on a loaded machine.
const patience = 3 * time.Minute

// What the suite has made, on first use, and removes at its end.
var (
	binaryDir   string
	sharedKafka *localkafka.Cluster
	sourceKafka *localkafka.Cluster
)

func TestMain(m *testing.M) {
	m.Run()
	for _, kafka := range []*localkafka.Cluster{sharedKafka, sourceKafka} {
		if kafka != nil {
			kafka.Close()
		}
	}
	os.RemoveAll(binaryDir)
}

var testedBinary = sync.OnceValues(func() (path string, err error) {
	if named := os.Getenv("MIGRATE_E2E_BINARY"); named != "" {
		return filepath.Abs(named)
	}
	if binaryDir, err = os.MkdirTemp("", "migrate-e2e-"); err != nil {
		return "", err
	}
	path = filepath.Join(binaryDir, "migrate")
	return path, toolcache.Run(context.Background(), "go", "build", "-o", path, "../../cmd/migrate")
})

var sharedBrokers = sync.OnceValues(func() (addresses []string, err error) {
	if named := os.Getenv("MIGRATE_E2E_BROKERS"); named != "" {
		return strings.Split(named, ","), nil
	}
	if sharedKafka, err = localkafka.Start(context.Background(), forTests(localkafka.Options{})); err != nil {
		return nil, err
	}
	return sharedKafka.Addresses(), nil
})

// forTests adds what every cluster of the suite has.
func forTests(options localkafka.Options) localkafka.Options {
	options.JVM = append([]string{localkafka.QuickJIT}, options.JVM...)
	options.ACLs = options.ACLs || onlyDocumentedACLs && options.Secured == ""
	return options
}

// kafkaIs reports whether the suite starts that release.
func kafkaIs(t *testing.T, version localkafka.Version) bool {
	chosen, err := localkafka.ChosenVersion()
	must(t, err)
	return chosen == version
}

// env is one test's view of a cluster. CreateTopic, Produce, ReadCommitted, NewClient and Admin come from [kafkatest.Client].
type env struct {
	*kafkatest.Client
	t *testing.T
	// brokers and registry are what migrate and the peer are pointed at. A test may put a proxy in between.
	brokers  []string
	registry string
	// kafka is nil on the shared cluster.
	kafka *localkafka.Cluster
	// dir is the working directory of migrate, and config its client.properties, if any.
	dir    string
	config string
	suffix string
	// origin is where a job's source is, if that is another cluster.
	origin *env
}

// sharedEnv uses the suite's broker. Take the names of topics, groups and jobs from [env.name].
func sharedEnv(t *testing.T) *env {
	t.Helper()
	brokers, err := sharedBrokers()
	must(t, err)
	return newEnv(t, brokers, os.Getenv("MIGRATE_E2E_REGISTRY"))
}

// ownEnv starts a cluster for one test, which may kill its brokers.
func ownEnv(t *testing.T, options localkafka.Options) *env {
	t.Helper()
	kafka, err := localkafka.Start(t.Context(), forTests(options))
	must(t, err)
	t.Cleanup(kafka.Close)
	t.Cleanup(func() { logBrokerErrors(t, kafka) })
	e := newEnv(t, kafka.Addresses(), "")
	e.kafka = kafka
	return e
}

func newEnv(t *testing.T, brokers []string, registry string) *env {
	e := &env{
		Client: kafkatest.Dial(t, kgo.SeedBrokers(brokers...)),
		t:      t, brokers: brokers, registry: registry, dir: t.TempDir(), suffix: strings.ToLower(rand.Text()[:8]),
	}
	if registry == "" {
		e.registry = registrytest.Start(t).URL()
	}
	return e
}

// fork returns a view of the same cluster and registry for a subtest, with names of its own.
func (e *env) fork(t *testing.T) *env {
	forked := newEnv(t, e.brokers, e.registry)
	forked.kafka = e.kafka
	return forked
}

// proxy puts a proxy between the brokers and the runs of migrate that start from now on.
func (e *env) proxy() *kafkaproxy.Proxy {
	p, err := kafkaproxy.Start(e.brokers)
	must(e.t, err)
	e.t.Cleanup(p.Close)
	e.brokers = p.Addresses()
	return p
}

// name makes a name that no other test or run uses. The same base gives the same name.
func (e *env) name(base string) string {
	return fmt.Sprintf("%s-%s", base, e.suffix)
}

// write puts a file into the working directory, and returns its path.
func (e *env) write(name, text string) string {
	e.t.Helper()
	path := filepath.Join(e.dir, name)
	must(e.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(e.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until a condition holds.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
