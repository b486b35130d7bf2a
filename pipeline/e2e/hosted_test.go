//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/e2e/localkafka"
	"github.com/migrate/migrate/pipeline/e2e/toolcache"
)

func TestTopicsAreCreatedUnderAHostedClustersPolicy(t *testing.T) {
	jars, err := localkafka.ClassPath(t.Context())
	must(t, err)
	classes := t.TempDir()
	must(t, toolcache.Run(t.Context(), "javac", "-proc:none", "-cp", jars, "-d", classes, "testdata/HostedPolicy.java"))
	hosted := ownEnv(t, localkafka.Options{
		Classes: classes,
		Config:  map[string]string{"create.topic.policy.class.name": "HostedPolicy", "log.message.timestamp.after.max.ms": "9223372036854775807"},
	})

	const size = "max.message.bytes=8388608"
	for platform, want := range map[string]struct{ target, letters, state string }{
		"serverless": {"cleanup.policy=compact compression.type=zstd " + size, size + " retention.ms=-1", "cleanup.policy=compact"},
		"cloud":      {"cleanup.policy=compact " + size, size + " retention.ms=-1", "cleanup.policy=compact segment.bytes=52428800 segment.ms=14400000"},
	} {
		for _, from := range []string{"same", "other"} {
			t.Run(platform+" from the "+from+" cluster", func(t *testing.T) {
				e := hosted.fork(t)
				if from == "other" {
					e.origin = sharedEnv(t)
				}
				j := e.describeLiveJob(keptPartitions)
				j.target = e.name(platform)
				j.plan = j.writePlan("plan.yaml", "")
				j.from.CreateTopic(j.source, livePartitions, "cleanup.policy=compact", size, "compression.type=zstd", "min.cleanable.dirty.ratio=0.1")
				j.traffic = j.startTraffic()
				j.stopTraffic()

				if out := j.run(0, "plan", j.plan).stdout.String(); !strings.Contains(out, "min.cleanable.dirty.ratio=0.1") {
					t.Errorf("the plan does not name the setting that it goes without:\n%s", out)
				}
				j.run(0, "run", j.plan, "--until-caught-up")
				j.run(0, "verify", j.plan)
				for topic, want := range map[string]string{j.target: want.target, j.target + ".dlq": want.letters, "migrate." + j.target + ".state": want.state} {
					if got := e.ownConfigs(topic); got != want {
						t.Errorf("%s has %q, want %q", topic, got, want)
					}
				}
			})
		}
	}
}

// ownConfigs lists the settings of a topic that are not its cluster's defaults.
func (e *env) ownConfigs(topic string) string {
	described, err := e.Admin.DescribeTopicConfigs(e.t.Context(), topic)
	must(e.t, err)
	own := map[string]bool{}
	for _, config := range described[0].Configs {
		if config.Source == kmsg.ConfigSourceDynamicTopicConfig {
			own[fmt.Sprintf("%s=%s", config.Key, config.MaybeValue())] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(own)), " ")
}
