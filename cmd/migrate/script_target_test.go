package main

import (
	"os"

	"github.com/rogpeppe/go-internal/testscript"
)

// targetCommands give a script a second broker and registry:
//
//	target-cluster   start them, point migrate's target at them, and have the cluster commands act on them
//	switch-cluster   have the cluster commands act on the other of the two
//	expand FILE      replace the variables in a file, such as the addresses in a client.properties
var targetCommands = map[string]scriptCommand{"target-cluster": startTargetCluster, "switch-cluster": switchCluster, "expand": expandFile}

// idleClusterKey holds the cluster that the commands do not act on.
type idleClusterKey struct{}

func startTargetCluster(ts *testscript.TestScript, _ bool, _ []string) {
	switchCluster(ts, false, nil)
	source := map[string]string{"BROKERS": ts.Getenv("MIGRATE_BROKERS"), "REGISTRY": ts.Getenv("MIGRATE_REGISTRY")}
	clusterCommands["cluster"](ts, false, nil)
	for name, address := range source {
		ts.Setenv("MIGRATE_TARGET_"+name, ts.Getenv("MIGRATE_"+name))
		ts.Setenv("MIGRATE_"+name, address)
	}
}

func switchCluster(ts *testscript.TestScript, _ bool, _ []string) {
	active := ts.Value(scriptClusterKey{}).(*scriptCluster)
	idle := ts.Value(idleClusterKey{}).(*scriptCluster)
	*active, *idle = *idle, *active
}

func expandFile(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
}
