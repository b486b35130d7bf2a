package preflight_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/migrate/migrate/pipeline/internal/testjob"
	"github.com/migrate/migrate/pipeline/job"
	"github.com/migrate/migrate/pipeline/job/lane"
	"github.com/migrate/migrate/pipeline/job/state"
	"github.com/migrate/migrate/pipeline/kafka"
	"github.com/migrate/migrate/pipeline/kafka/connect"
	"github.com/migrate/migrate/pipeline/preflight"
	"github.com/migrate/migrate/transform/finding"
)

const (
	source = testjob.Source
	target = testjob.Target
)

type (
	fixture = *testjob.Job
	edits   = testjob.Edits
)

func rules(problems []finding.Finding) string {
	var names []string
	for _, p := range problems {
		names = append(names, p.Rule)
	}
	return strings.Join(names, " ")
}

func targetWith(configs ...string) func(fixture) {
	return func(j fixture) { j.CreateTopic(target, 2, configs...) }
}

func foreignRecord(j fixture) {
	j.CreateTopic(target, 2, "retention.ms=-1")
	j.Produce(&kgo.Record{Topic: target, Partition: 1, Value: []byte("x")})
}

func keysOf(schemas ...string) func(fixture) {
	return func(j fixture) {
		for _, schema := range schemas {
			r := j.Order(1, 1)
			r.Key = []byte{0, 0, 0, 0, byte(j.Register(source+"-key", schema).ID), 0}
			j.Produce(r)
		}
	}
}

func TestChecks(t *testing.T) {
	const forEver = "retention.ms=-1"
	lastWeek := time.Now().AddDate(0, 0, -6).UTC().Format(time.RFC3339)
	for name, c := range map[string]struct {
		setUp             func(fixture)
		plan              edits
		refusals, notices string
	}{
		"a missing target":          {},
		"a target like the source":  {setUp: targetWith(forEver)},
		"a missing source":          {setUp: func(j fixture) { j.Must(j.Kafka.DeleteTopic(source)) }, refusals: "no-source"},
		"a trimmed source":          {setUp: func(j fixture) { j.Must(j.Kafka.DeleteRecords(source, 0, 1)) }, notices: "source-trimmed"},
		"another partition count":   {setUp: func(j fixture) { j.CreateTopic(target, 3, forEver) }, refusals: "partitions"},
		"a planned partition count": {plan: edits{Target: "partitions: 3"}, notices: "repartitioned"},
		"a count that is not so":    {setUp: targetWith(forEver), plan: edits{Target: "partitions: 3"}, refusals: "partitions"},
		"too many replicas":         {plan: edits{Target: "replication: 3"}, refusals: "create-topic create-topic"},

		"short retention":               {setUp: targetWith("retention.ms=604800000"), refusals: "retention"},
		"short retention in the plan":   {plan: edits{Target: "configs: {retention.ms: 604800000}"}, refusals: "retention"},
		"short retention after since":   {setUp: targetWith("retention.ms=604800000"), plan: edits{Source: "since: " + lastWeek}, notices: "retention"},
		"restamping":                    {setUp: targetWith(forEver, "message.timestamp.type=LogAppendTime"), refusals: "timestamps"},
		"a limit on old timestamps":     {setUp: targetWith(forEver, "message.timestamp.before.max.ms=3600000"), refusals: "timestamps"},
		"a small size limit":            {setUp: targetWith(forEver, "max.message.bytes=2000"), refusals: "size-limit"},
		"a planned size limit":          {plan: edits{Target: "configs: {max.message.bytes: 2000}"}, notices: "size-limit"},
		"a setting that comes too late": {setUp: targetWith(forEver), plan: edits{Target: "configs: {segment.ms: 600000}"}, notices: "target-config"},

		"foreign records":           {setUp: foreignRecord, refusals: "foreign-records"},
		"a shared target":           {setUp: foreignRecord, plan: edits{Source: "until: " + lastWeek, Target: "shared: true"}},
		"a shared compacted target": {setUp: targetWith("cleanup.policy=compact"), plan: edits{Source: "until: " + lastWeek, Target: "shared: true"}, refusals: "shared-compacted"},
		"dead letters that expire":  {setUp: func(j fixture) { j.CreateTopic(target+".dlq", 1) }, plan: edits{Rest: "on_error: dead_letter"}, refusals: "dead-letter-topic"},
		"state that expires":        {setUp: func(j fixture) { j.CreateTopic(state.Topic(testjob.Name), 1) }, refusals: "state-topic"},

		"several key schemas": {setUp: keysOf(testjob.OldKey, testjob.NewKey), notices: "subject-level key-schema"},
		"several key schemas and compaction": {
			setUp: keysOf(testjob.OldKey, testjob.NewKey), plan: edits{Target: "configs: {cleanup.policy: compact}"}, refusals: "key-schema", notices: "subject-level compaction",
		},
		"another key schema in the target": {setUp: func(j fixture) {
			keysOf(testjob.OldKey)(j)
			j.Register(target+"-key", testjob.NewKey)
		}, refusals: "key-schema"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := testjob.Start(t)
			j.CreateTopic(source, 2, forEver)
			old := j.Order(0, 0)
			old.Timestamp = time.Now().AddDate(0, 0, -30)
			j.Produce(old)
			if c.setUp != nil {
				c.setUp(j)
			}
			before := inventory(t, j)
			survey, err := preflight.Check(t.Context(), j.Of(j.Plan(c.plan)), "w", job.Overrides{})
			j.Must(err)
			if rules(survey.Refusals) != c.refusals || rules(survey.Notices) != c.notices {
				t.Errorf("refusals: %v\nnotices: %v", survey.Refusals, survey.Notices)
			}
			if c.refusals != "" {
				if _, err := survey.Prepare(t.Context()); err == nil {
					t.Error("it prepared a job that it had refused")
				}
			}
			if after := inventory(t, j); after != before {
				t.Errorf("there was %s, and now there is %s", before, after)
			}
		})
	}
}

func inventory(t *testing.T, j fixture) string {
	t.Helper()
	var exist []bool
	for _, name := range []string{target, target + ".dlq", state.Topic(testjob.Name)} {
		exist = append(exist, j.Kafka.TopicInfo(name) != nil)
	}
	for _, subject := range []string{target + "-key", target + "-value"} {
		exist = append(exist, j.Registry.SubjectExists(subject))
	}
	return fmt.Sprint(exist)
}

func check(t *testing.T, j fixture, e edits) *preflight.Survey {
	t.Helper()
	survey, err := preflight.Check(t.Context(), j.Of(j.Plan(e)), "w", job.Overrides{})
	j.Must(err)
	return survey
}

func TestSourceCannotBeTheTarget(t *testing.T) {
	j := testjob.Start(t)
	plan := j.Plan(edits{})
	plan.Target.Topic = source
	survey, err := preflight.Check(t.Context(), j.Of(plan), "", job.Overrides{})
	if err != nil || rules(survey.Refusals) != "same-topic" {
		t.Errorf("got %+v, %v", survey, err)
	}
}

func TestRegistryThatRefusesTheSchema(t *testing.T) {
	j := testjob.Start(t)
	j.CreateTopic(source, 1)
	j.Register(target+"-value", testjob.Old)
	j.Registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		asked := strings.HasPrefix(r.URL.Path, "/compatibility/")
		if asked {
			fmt.Fprint(w, `{"is_compatible":false,"messages":["item_count has no default"]}`)
		}
		return asked
	})
	err := check(t, j, edits{}).Err()
	if _, refused := errors.AsType[*finding.Refusal](err); !refused || !strings.Contains(err.Error(), "item_count has no default") {
		t.Errorf("got %v", err)
	}
}

func TestMissingPermissionsAreNamed(t *testing.T) {
	for text, fault := range map[string]kfake.Fault{
		"Create on topic orders-v2":                     {Keys: []kmsg.Key{kmsg.CreateTopics}, Topic: target, Err: kerr.TopicAuthorizationFailed, Count: -1},
		"DescribeConfigs on topic orders":               {Keys: []kmsg.Key{kmsg.DescribeConfigs}, Err: kerr.TopicAuthorizationFailed},
		"Read on group migrate.orders-job":              {Keys: []kmsg.Key{kmsg.DescribeGroups}, Err: kerr.GroupAuthorizationFailed},
		"Write on transactional id migrate.orders-job.": {Keys: []kmsg.Key{kmsg.FindCoordinator}, TxnID: state.TransactionalID(testjob.Name, lane.Name(0)), Err: kerr.TransactionalIDAuthorizationFailed},
	} {
		j := testjob.Start(t)
		j.CreateTopic(source, 1)
		j.Kafka.Fault(fault)
		err := check(t, j, edits{}).Err()
		if _, refused := errors.AsType[*finding.Refusal](err); err == nil || refused || !strings.Contains(err.Error(), text) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestOperationsThatTheBrokerDoesNotAllowAreNamed(t *testing.T) {
	may := func(resource kmsg.ACLResourceType, name string, op kmsg.ACLOperation) kfake.ACL {
		return kfake.ACL{Resource: resource, Name: name, Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: op, Allow: true}
	}
	secured := kfake.MustCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.EnableACLs(), kfake.SeedTopics(1, source, target),
		kfake.User("PLAIN", "reader", "test",
			may(kmsg.ACLResourceTypeTopic, "*", kmsg.ACLOperationRead), may(kmsg.ACLResourceTypeTopic, "*", kmsg.ACLOperationDescribeConfigs),
			may(kmsg.ACLResourceTypeGroup, "*", kmsg.ACLOperationRead), may(kmsg.ACLResourceTypeTransactionalId, "*", kmsg.ACLOperationWrite)))
	defer secured.Close()
	j := testjob.Start(t)
	conn, err := connect.Open(t.Context(), connect.Config{Brokers: secured.ListenAddrs(), Registry: j.Config.Registry, Properties: map[string]string{
		"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN", "sasl.username": "reader", "sasl.password": "test",
	}})
	j.Must(err)
	defer conn.Close()
	j.Conn = conn
	if got := check(t, j, edits{}).Refusals; len(got) != 1 || got[0].Message != "missing permission: Write on topic orders-v2" {
		t.Errorf("got %v", got)
	}
}

func TestNewTopicsTakeAfterTheSource(t *testing.T) {
	j := testjob.Start(t, kfake.NumBrokers(3))
	j.CreateTopic(source, 4, "cleanup.policy=compact", "delete.retention.ms=5000", "min.insync.replicas=2", "max.message.bytes=2000000",
		"message.timestamp.type=LogAppendTime", "message.timestamp.before.max.ms=1000")
	_, err := check(t, j, edits{Target: "configs: {segment.ms: 700000}", Rest: "on_error: dead_letter"}).Prepare(t.Context())
	j.Must(err)
	for name, want := range map[string]string{
		target: "4 cleanup.policy=compact delete.retention.ms=5000 min.insync.replicas=2 max.message.bytes=2500000 segment.ms=700000 " +
			"message.timestamp.type=CreateTime message.timestamp.before.max.ms=9223372036854775807",
		target + ".dlq":           "1 cleanup.policy=delete retention.ms=-1 retention.bytes=-1 max.message.bytes=2500000",
		state.Topic(testjob.Name): "1 cleanup.policy=compact min.insync.replicas=2",
	} {
		info, err := kafka.Describe(t.Context(), j.Conn, name)
		j.Must(err)
		got := fmt.Sprint(info.Partitions)
		for _, config := range strings.Fields(want)[1:] {
			key, _, _ := strings.Cut(config, "=")
			got += " " + key + "=" + info.Configs[key]
		}
		if got != want || info.Replication != 3 {
			t.Errorf("%s has replication %d and\n%s, want\n%s", name, info.Replication, got, want)
		}
	}
}
