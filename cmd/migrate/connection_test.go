package main

import (
	"strings"
	"testing"
)

func TestFlagsBeatVariables(t *testing.T) {
	variables := map[string]string{"MIGRATE_BROKERS": "v1:1,v2:1", "MIGRATE_REGISTRY": "http://v", "MIGRATE_CONFIG": "v.properties"}
	properties := []string{"bootstrap.servers=x:1", "schema.registry.url=http://x"}
	for name, tc := range map[string]struct {
		flags     connectionFlags
		variables map[string]string
		want      string
	}{
		"nothing set leaves it to the file": {want: "||"},
		"variables":                         {variables: variables, want: "v1:1 v2:1|http://v|v.properties"},
		"-X":                                {connectionFlags{properties: properties}, variables, "x:1|http://x|v.properties"},
		"named flags":                       {connectionFlags{brokers: "f:1", registry: "http://f", file: "f.properties", properties: properties}, variables, "f:1|http://f|f.properties"},
	} {
		config, err := tc.flags.config(func(name string) string { return tc.variables[name] })
		if got := strings.Join(config.Brokers, " ") + "|" + config.Registry + "|" + config.File; err != nil || got != tc.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, tc.want)
		}
	}
}
