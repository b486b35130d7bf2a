//go:build e2e && peers

package iceberg

import (
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

//go:embed pom.xml
var pom []byte

// session talks to Session.java.
type session struct {
	requests *json.Encoder
	replies  *json.Decoder
	log      string
}

type reply struct {
	Rows    []string
	Error   string
	Invalid bool // the statement is at fault, and not a row
}

func startSession(t *testing.T) *session {
	jars := must(toolcache.Jars(t.Context(), "spark-iceberg", pom))(t)
	dir := t.TempDir()
	args := []string{"-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + dir, "-cp", jars}
	for _, name := range []string{"java.lang", "java.lang.invoke", "java.nio", "java.util", "sun.nio.ch", "sun.util.calendar"} {
		args = append(args, "--add-opens=java.base/"+name+"=ALL-UNNAMED")
	}
	cmd := exec.CommandContext(t.Context(), "java", append(args, must(filepath.Abs("Session.java"))(t))...)
	log := must(os.Create(filepath.Join(dir, "spark.log")))(t)
	defer log.Close()
	cmd.Dir, cmd.Stderr, cmd.Env = dir, log, append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost")
	s := &session{json.NewEncoder(must(cmd.StdinPipe())(t)), json.NewDecoder(must(cmd.StdoutPipe())(t)), log.Name()}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	return s
}

func (s *session) ask(t *testing.T, request map[string]string) (r reply) {
	t.Helper()
	err := s.requests.Encode(request)
	if err == nil {
		err = s.replies.Decode(&r)
	}
	if err != nil {
		t.Fatalf("Spark has ended: %v\n%s", err, toolcache.Tail(s.log))
	}
	return r
}

func (r reply) check(t *testing.T) []string {
	t.Helper()
	if r.Error != "" {
		t.Fatalf("%.2000s", r.Error)
	}
	return r.Rows
}

// try runs a script up to its first error.
func (s *session) try(t *testing.T, script string) reply {
	t.Helper()
	for statement := range strings.SplitSeq(strings.TrimSuffix(script, ";\n"), ";\n") {
		if r := s.ask(t, map[string]string{"sql": statement}); r.Error != "" {
			return r
		}
	}
	return reply{}
}

func (s *session) run(t *testing.T, script string) {
	t.Helper()
	s.try(t, script).check(t)
}

func (s *session) append(t *testing.T, rows ...string) {
	t.Helper()
	s.ask(t, map[string]string{"append": table, "rows": strings.Join(rows, "\n")}).check(t)
}

func (s *session) read(t *testing.T, name string) []string {
	t.Helper()
	return s.ask(t, map[string]string{"read": name}).check(t)
}
