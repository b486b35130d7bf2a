package main

import (
	"errors"
	"flag"
	"maps"
	"net"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var updateScripts = flag.Bool("update", false, "rewrite the files that scripts compare output with")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"migrate": main})
}

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

// TestScripts runs testdata/script/*.txtar. Beside testscript's own commands and those in [clusterCommands], a script has:
//
//	exits CODE PROGRAM ARG...   run a program, and require that exit code
//	replace FILE OLD NEW OUT    write a file with some text replaced
func TestScripts(t *testing.T) {
	params := scriptParams(t, "testdata/script")
	params.UpdateScripts = *updateScripts
	testscript.Run(t, params)
}

func scriptParams(t *testing.T, dir string) testscript.Params {
	commands := map[string]scriptCommand{"exits": exits, "replace": replace}
	maps.Copy(commands, clusterCommands)
	maps.Copy(commands, targetCommands)
	maps.Copy(commands, registryCommands)
	nowhere := hangUp(t)
	return testscript.Params{
		Dir:                 dir,
		Cmds:                commands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			// A script without a cluster of its own must not find the developer's at the default addresses.
			env.Setenv("MIGRATE_BROKERS", nowhere)
			env.Setenv("MIGRATE_REGISTRY", "http://"+nowhere)
			env.Setenv("NOWHERE", nowhere)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[scriptClusterKey{}] = &scriptCluster{}
			env.Values[idleClusterKey{}] = &scriptCluster{}
			return nil
		},
	}
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
}

// hangUp returns an address where every connection is closed at once.
func hangUp(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			conn.Close()
		}
	}()
	return listener.Addr().String()
}
