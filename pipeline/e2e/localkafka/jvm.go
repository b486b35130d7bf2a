package localkafka

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
)

// leashed runs its arguments, sends them each signal that its standard input names, and kills them when that closes.
// We hold the other end, and the system closes it however we end, so that no JVM outlives a killed test.
const leashed = `
exec 3<&0
"$@" & jvm=$!
{ while read -r signal <&3; do kill -s "$signal" $jvm; done; kill -9 $jvm; } & guard=$!
wait $jvm
kill $guard 2>/dev/null
`

// jvm is one run of a broker or of ZooKeeper.
type jvm struct {
	leash io.WriteCloser
	gone  chan struct{}
}

func startJVM(logFile string, args []string) (*jvm, error) {
	log, err := os.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command("sh", slices.Concat([]string{"-c", leashed, "sh", "java"}, args)...)
	cmd.Stdout = log
	cmd.Stderr = log
	leash, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	j := &jvm{leash: leash, gone: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // it ends by a signal
		close(j.gone)
	}()
	return j, nil
}

// signal takes a name such as TERM.
func (j *jvm) signal(name string) error {
	_, err := fmt.Fprintln(j.leash, name)
	return err
}

// kill returns when the process is gone.
func (j *jvm) kill() {
	j.leash.Close()
	<-j.gone
}
