//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/migrate/migrate/pipeline/e2e/localkafka"
	"github.com/migrate/migrate/pipeline/e2e/toolcache"
	"github.com/migrate/migrate/pipeline/kafka/connect"
)

const securedPassword = "correct-horse"

// makeStores has Java's keytool make one self-signed identity, for broker and client alike, in each form of store.
func makeStores(t *testing.T) func(name string) string {
	dir := t.TempDir()
	for _, line := range []string{
		"-genkeypair -keystore @key.p12 -alias self -keyalg RSA -dname CN=e2e -ext san=ip:127.0.0.1",
		"-exportcert -keystore @key.p12 -alias self -rfc -file @trust.pem",
		"-importcert -keystore @trust.p12 -file @trust.pem -noprompt",
		"-importcert -keystore @trust.jks -storetype JKS -file @trust.pem -noprompt",
		"-importkeystore -srckeystore @key.p12 -srcstorepass " + securedPassword + " -destkeystore @key.jks -deststoretype JKS",
	} {
		args := append(strings.Fields(line), "-storepass", securedPassword, "-J"+localkafka.QuickJIT)
		for i, arg := range args {
			args[i] = strings.Replace(arg, "@", dir+"/", 1)
		}
		must(t, toolcache.Run(t.Context(), "keytool", args...))
	}
	return func(name string) string { return filepath.Join(dir, name) }
}

func TestMutualTLSWithSCRAM(t *testing.T) {
	store := makeStores(t)
	const scramModule = "org.apache.kafka.common.security.scram.ScramLoginModule required"
	e := ownEnv(t, localkafka.Options{Secured: "SASL_SSL", Config: map[string]string{
		"ssl.keystore.location": store("key.p12"), "ssl.keystore.password": securedPassword,
		"ssl.truststore.location": store("trust.p12"), "ssl.truststore.password": securedPassword,
		"listener.name.secured.ssl.client.auth":                "required",
		"listener.name.secured.sasl.enabled.mechanisms":        "SCRAM-SHA-512",
		"listener.name.secured.scram-sha-512.sasl.jaas.config": scramModule + ";",
	}})
	users, err := e.Admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "app", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: securedPassword}})
	must(t, err)
	must(t, users.Error())
	e.CreateTopic("notes", 1)

	stores := func(suffix string) string {
		return fmt.Sprintf("ssl.truststore.location=%s\nssl.truststore.password=%[3]s\nssl.keystore.location=%[2]s\nssl.keystore.password=%[3]s\n",
			store("trust"+suffix), store("key"+suffix), securedPassword)
	}
	login := "security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\nsasl.jaas.config=" + scramModule + ` username="app" password="` + securedPassword + "\";\n"
	open := func(properties string) (*connect.Cluster, error) {
		return connect.Open(t.Context(), connect.Config{Brokers: e.kafka.SecuredAddresses(), Registry: e.registry, File: e.write("client.properties", properties)})
	}
	for _, suffix := range []string{".p12", ".jks"} {
		var cluster *connect.Cluster
		eventually(t, "the broker knows the new user", func() bool {
			cluster, err = open(login + stores(suffix))
			return !errors.Is(err, kerr.SaslAuthenticationFailed)
		})
		must(t, err)
		must(t, cluster.Client.ProduceSync(t.Context(), &kgo.Record{Topic: "notes", Value: []byte(suffix)}).FirstErr())
		cluster.Close()
	}
	if got := e.ReadCommitted("notes"); len(got) != 2 {
		t.Errorf("%d records arrived, want 2", len(got))
	}

	migrateSecured(e, e.write("run.properties", login+stores(".jks")))

	for _, tc := range []struct{ properties, want string }{
		{login + stores(".jks") + "sasl.password=" + securedPassword + "x", "check the credentials"},
		{login + stores(".jks") + "sasl.mechanism=SCRAM-SHA-256", "set sasl.mechanism"},
		{login + "ssl.ca.location=" + store("trust.pem"), "client certificate"},
		{login, "name the brokers' CA"},
		{"security.protocol=SSL\n" + stores(".p12"), "security.protocol, now SSL"},
		{"", "security.protocol, now PLAINTEXT"},
	} {
		_, err := open(tc.properties)
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), securedPassword) {
			t.Errorf("got %v\nwant %q", err, tc.want)
		}
	}
	_, err = connect.Open(t.Context(), connect.Config{Brokers: e.brokers, File: e.write("client.properties", login+stores(".p12"))})
	if err == nil || !strings.Contains(err.Error(), "security.protocol, now SASL_SSL") {
		t.Errorf("TLS to the plaintext listener: %v", err)
	}
}

// migrateSecured has the binary plan and run a migration through the secured listener, logging all that it can.
func migrateSecured(e *env, properties string) {
	const schema = `{"type":"record","name":"Order","fields":[{"name":"id","type":"%s"}]}`
	e.CreateTopic("orders", 1)
	e.peerProduce("orders", peerSchema{}, peerSchema{Type: "AVRO", Text: fmt.Sprintf(schema, "int")}, []peerRecord{{Value: json.RawMessage(`{"id":7}`)}})
	flags := []string{"--brokers", e.kafka.SecuredAddresses()[0], "--config", properties, "--log-level", "debug"}
	for _, command := range [][]string{
		{"plan", "--source", "orders", "--target", "orders-v2", "--new", e.write("new.avsc", fmt.Sprintf(schema, "long")), "--out", "plan.yaml"},
		{"run", "plan.yaml", "--until-caught-up"},
	} {
		if p := e.run(0, append(command, flags...)...); strings.Contains(p.String(), securedPassword) {
			e.t.Errorf("the password shows in: %s", p)
		}
	}
	if got := e.peerConsume("orders-v2", peerSchema{}, peerSchema{Type: "AVRO"}); len(got) != 1 || string(got[0].Value) != `{"id":7}` {
		e.t.Errorf("the target holds %+v", got)
	}
}
