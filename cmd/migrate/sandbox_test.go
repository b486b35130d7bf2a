package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/e2e/kafkatest"
	"github.com/migrate/migrate/pipeline/sandbox"
)

func TestSandboxServesAtThePrintedAddressUntilStopped(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs signals")
	}
	cmd := exec.CommandContext(t.Context(), "migrate", "sandbox", "--kafka-port", "0", "--registry-port", "0")
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	port := printedBrokerPort(t, stdout)
	if got := len(kafkatest.Dial(t, kgo.SeedBrokers("127.0.0.1:"+port)).ReadCommitted(sandbox.SourceTopic)); got != sandbox.Records {
		t.Errorf("the topic holds %d records, want %d", got, sandbox.Records)
	}

	second := exec.CommandContext(t.Context(), "migrate", "sandbox", "--kafka-port", port, "--registry-port", "0", "--log-format", "json")
	output, _ := second.CombinedOutput()
	if text := string(output); second.ProcessState.ExitCode() != exitFailed || !strings.Contains(text, `"level":"ERROR"`) || !strings.Contains(text, "choose another") {
		t.Errorf("a second sandbox on the same port: %v\n%s", second.ProcessState, text)
	}

	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		t.Errorf("after SIGTERM: %v", err)
	}
}

func printedBrokerPort(t *testing.T, stdout io.Reader) string {
	export := regexp.MustCompile(`export MIGRATE_BROKERS=127\.0\.0\.1:(\d+) MIGRATE_REGISTRY=http://127\.0\.0\.1:\d+$`)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if m := export.FindStringSubmatch(lines.Text()); m != nil {
			return m[1]
		}
	}
	t.Fatal("the sandbox ended without printing its addresses")
	return ""
}
