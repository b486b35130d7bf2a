package preflight_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
)

// serverless has the broker refuse what MSK Serverless does not list, and a size above its cap.
func serverless(j fixture) {
	editable := []string{
		"cleanup.policy", "compression.type", "max.message.bytes", "message.timestamp.difference.max.ms",
		"message.timestamp.type", "retention.bytes", "retention.ms",
	}
	j.Kafka.ControlKey(kmsg.CreateTopics.Int16(), func(r kmsg.Request) (kmsg.Response, error, bool) {
		j.Kafka.KeepControl()
		request := r.(*kmsg.CreateTopicsRequest)
		for _, config := range request.Topics[0].Configs {
			size, _ := strconv.Atoi(*config.Value)
			if !slices.Contains(editable, config.Name) || config.Name == "max.message.bytes" && size > 8<<20 {
				response := request.ResponseKind().(*kmsg.CreateTopicsResponse)
				response.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: request.Topics[0].Topic, ErrorCode: kerr.PolicyViolation.Code}}
				return response, nil, true
			}
		}
		return nil, nil, false
	})
}

func ownSettings(t *testing.T, j fixture, topic string) string {
	info, err := kafka.Describe(t.Context(), j.Conn, topic)
	j.Must(err)
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(info.Own)) {
		if !strings.HasPrefix(name, "message.timestamp.") { // the in-memory broker reports no default for these
			settings = append(settings, name+"="+info.Own[name])
		}
	}
	return strings.Join(settings, " ")
}

func TestWhatNewTopicsAreAskedFor(t *testing.T) {
	for name, c := range map[string]struct {
		source                 []string
		hosted                 bool
		plan                   edits
		target, letters, state string
		notices, refusals      string
	}{
		"only what differs from the defaults": {
			target: "max.message.bytes=1310735", letters: "max.message.bytes=1310735 retention.ms=-1",
			state: "cleanup.policy=compact segment.bytes=52428800 segment.ms=600000",
		},
		"the source's own settings, but for throttles and placement": {
			source: []string{
				"compression.type=zstd", "local.retention.ms=1000", "remote.storage.enable=true", "retention.ms=-1",
				"leader.replication.throttled.replicas=*", "confluent.placement.constraints={}", "message.format.version=0.10.2",
			},
			target: "compression.type=zstd local.retention.ms=1000 max.message.bytes=1310735 remote.storage.enable=true retention.ms=-1",
		},
		"nothing that makes a topic read-only": {
			source: []string{"redpanda.remote.readreplica=bucket", "redpanda.remote.recovery=true", "remote.log.copy.disable=true"},
			target: "max.message.bytes=1310735",
		},
		"the brokers' check of ids, by the plan's strategy": {
			source: []string{"confluent.value.schema.validation=true", "confluent.value.subject.name.strategy=RecordNameStrategy"},
			target: "confluent.value.schema.validation=true max.message.bytes=1310735",
		},
		"no check of ids that are under another subject": {
			source: []string{"confluent.value.schema.validation=true", "confluent.key.schema.validation=true"}, plan: edits{Target: "subject: elsewhere"},
			target: "confluent.key.schema.validation=true max.message.bytes=1310735",
		},
		"the plan's settings": {
			source: []string{"segment.ms=5"},
			plan:   edits{Target: "configs: {segment.ms: null}, dlq_configs: {max.message.bytes: 3000000}, state_configs: {segment.ms: 9, segment.bytes: ~}"},
			target: "max.message.bytes=1310735", letters: "max.message.bytes=3000000 retention.ms=-1", state: "cleanup.policy=compact segment.ms=9",
		},
		"a policy that refuses tuning": {
			source: []string{"max.message.bytes=8388608", "min.cleanable.dirty.ratio=0.1"}, hosted: true,
			target: "max.message.bytes=8388608", letters: "max.message.bytes=8388608 retention.ms=-1", state: "cleanup.policy=compact",
			notices: "topic-settings topic-settings",
		},
		"less room under the cap": {
			source: []string{"max.message.bytes=8000000"}, hosted: true, target: "max.message.bytes=8065536", notices: "topic-settings",
		},
		"a size above the cap": {
			source: []string{"max.message.bytes=9000000"}, hosted: true, notices: "topic-settings topic-settings topic-settings size-limit size-limit",
		},
		"a policy that refuses to keep tombstones": {
			source: []string{"cleanup.policy=compact", "delete.retention.ms=999999999"}, hosted: true, notices: "topic-settings", refusals: "create-topic",
		},
		"a policy that refuses tiering": {
			source: []string{"remote.storage.enable=true"}, hosted: true, notices: "topic-settings", refusals: "create-topic",
		},
		"tiering that the plan goes without": {
			source: []string{"remote.storage.enable=true"}, hosted: true, plan: edits{Target: "configs: {remote.storage.enable: null}"},
			notices: "topic-settings not-tiered",
		},
		"dead letters that the plan lets expire": {plan: edits{Target: "dlq_configs: {retention.ms: 1000}"}, refusals: "dead-letter-topic"},
		"a state that the plan lets expire":      {plan: edits{Target: "state_configs: {cleanup.policy: null}"}, refusals: "state-topic"},
	} {
		t.Run(name, func(t *testing.T) {
			j := testjob.Start(t)
			j.CreateTopic(source, 2, c.source...)
			if c.hosted {
				serverless(j)
			}
			c.plan.Rest = "on_error: dead_letter"
			survey := check(t, j, c.plan)
			if rules(survey.Notices) != c.notices || rules(survey.Refusals) != c.refusals {
				t.Fatalf("notices %v\nrefusals %v", survey.Notices, survey.Refusals)
			}
			if c.refusals != "" {
				return
			}
			_, err := survey.Prepare(t.Context())
			j.Must(err)
			for topic, want := range map[string]string{target: c.target, target + ".dlq": c.letters, state.Topic(testjob.Name): c.state} {
				if got := ownSettings(t, j, topic); want != "" && got != want {
					t.Errorf("%s has\n%s, want\n%s", topic, got, want)
				}
			}
		})
	}
}
