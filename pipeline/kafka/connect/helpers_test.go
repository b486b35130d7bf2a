package connect

import (
	"bytes"
	"encoding/base64"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

// secret is every password, token and client secret in these tests. No log line or error may hold it.
const secret = "s3cr3t-hunter2"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, data, 0o600))
	return filepath.ToSlash(path)
}

func newBroker(t *testing.T, options ...kfake.Opt) (*kfake.Cluster, Config) {
	t.Helper()
	broker, err := kfake.NewCluster(append(options, kfake.NumBrokers(1))...)
	check(t, err)
	t.Cleanup(broker.Close)
	return broker, Config{Brokers: broker.ListenAddrs()}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// attempt opens a cluster with these lines as its file, and pings the registry if the config names one.
// It requires an error that holds want, or none if want is empty, and returns the debug log.
func attempt(t *testing.T, config Config, want string, lines ...string) string {
	t.Helper()
	var log logBuffer
	config.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	config.RegistryOnly = config.Brokers == nil
	if lines != nil {
		config.File = writeFile(t, []byte(strings.Join(lines, "\n")))
	}
	cluster, err := Open(t.Context(), config)
	if err == nil {
		defer cluster.Close()
		if config.Registry != "" {
			_, err = cluster.Registry.Subjects(t.Context(), "")
		}
	}
	said := ""
	if err != nil {
		said = err.Error()
	}
	if !strings.Contains(said, want) || want == "" && err != nil {
		t.Errorf("with %.300q\n got: %v\nwant: %q", lines, err, want)
	}
	for _, leak := range []string{secret[:6], secret[7:], base64.StdEncoding.EncodeToString([]byte("app:" + secret)), "PRIVATE KEY"} {
		if all := said + "\n" + log.String(); strings.Contains(all, leak) {
			t.Errorf("with %.300q, %q leaks:\n%s", lines, leak, all)
		}
	}
	return log.String()
}
