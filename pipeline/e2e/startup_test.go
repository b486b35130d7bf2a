//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

func TestWrongAddressAtStartUp(t *testing.T) {
	e := sharedEnv(t)
	topic := e.name("orders")
	e.CreateTopic(topic, 1)
	plan := []string{"plan", "--source", topic, "--target", e.name("orders-v2")}
	for want, flags := range map[string][]string{
		"check --registry":               {"--registry", "http://" + e.brokers[0]},
		"security.protocol, now SSL":     {"-X", "security.protocol=SSL"},
		"security.protocol, now SASL_PL": {"-X", "security.protocol=SASL_PLAINTEXT", "-X", "sasl.mechanism=PLAIN", "-X", "sasl.username=a", "-X", "sasl.password=b"},
	} {
		if p := e.run(1, append(flags, plan...)...); !strings.Contains(p.stderr.String(), want) {
			t.Errorf("want %q in: %s", want, p)
		}
	}
}
