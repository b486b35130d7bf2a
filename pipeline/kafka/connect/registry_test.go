package connect

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/migrate/migrate/pipeline/e2e/registrytest"
)

// guardedRegistry answers 401 to other credentials, as Confluent's does.
func guardedRegistry(t *testing.T, authorization string) *registrytest.Server {
	fake := registrytest.New(t)
	fake.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		wrong := r.Header.Get("Authorization") != authorization
		if wrong {
			w.WriteHeader(http.StatusUnauthorized)
		}
		return wrong
	})
	return fake
}

func TestRegistryBasicAuth(t *testing.T) {
	address := serve(t, nil, guardedRegistry(t, "Basic "+base64.StdEncoding.EncodeToString([]byte("app:"+secret))))
	config := Config{Registry: address}
	attempt(t, config, "", "basic.auth.credentials.source=USER_INFO", "basic.auth.user.info=app:"+secret)
	attempt(t, config, "", "schema.registry.basic.auth.user.info=app:"+secret)
	attempt(t, config, "", "basic.auth.credentials.source=SASL_INHERIT", useSASL, "sasl.mechanism=PLAIN", "sasl.username=app", "sasl.password="+secret)
	attempt(t, config, "401 Unauthorized; check basic.auth.user.info", "basic.auth.user.info=app:x"+secret)
	attempt(t, config, "401 Unauthorized")
	attempt(t, Config{Registry: strings.Replace(address, "//", "//app:"+secret+"@", 1)}, "")
	attempt(t, Config{Registry: strings.Replace(address, "//", "//"+secret+":"+secret+"@", 1)}, "schema registry at "+address+":")
}

func TestRegistryBearerAuth(t *testing.T) {
	fake := guardedRegistry(t, "Bearer "+secret+".schemas")
	fake.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("target-sr-cluster") != "lsrc-1" || r.Header.Get("Confluent-Identity-Pool-Id") != "pool-1" {
			t.Errorf("headers: %v", r.Header)
		}
		return false
	})
	config := Config{Registry: serve(t, nil, fake), Properties: map[string]string{
		"bearer.auth.logical.cluster": "lsrc-1", "schema.registry.bearer.auth.identity.pool.id": "pool-1",
	}}
	endpoint, _ := newTokenEndpoint(t, nil)
	oauth := "bearer.auth.credentials.source=OAUTHBEARER\nbearer.auth.issuer.endpoint.url=" + endpoint +
		"\nbearer.auth.scope=schemas\nbearer.auth.client.id=app\nbearer.auth.client.secret=" + secret
	attempt(t, config, "", "bearer.auth.token="+secret+".schemas")
	attempt(t, config, "", oauth)
	attempt(t, config, "answered 401 Unauthorized; check the bearer.auth settings", oauth+"x")
	attempt(t, config, "", "bearer.auth.credentials.source=SASL_OAUTHBEARER_INHERIT", useSASL, "sasl.mechanism=OAUTHBEARER",
		"sasl.oauthbearer.token.endpoint.url="+endpoint, "sasl.oauthbearer.scope=schemas", "sasl.oauthbearer.client.id=app", "sasl.oauthbearer.client.secret="+secret)
	attempt(t, config, "CUSTOM is not supported", "bearer.auth.credentials.source=CUSTOM")
}

func TestRegistryTLS(t *testing.T) {
	ca := newCA(t)
	handler := registrytest.New(t)
	address := serve(t, ca.issue("registry").server(ca), handler)
	store := writeFile(t, ca.jks(secret, secret, ca.issue("client")))
	attempt(t, Config{Registry: address}, "", "schema.registry.ssl.truststore.location="+store,
		"schema.registry.ssl.keystore.location="+store, "schema.registry.ssl.keystore.password="+secret)
	attempt(t, Config{Registry: address}, "name its CA in schema.registry.ssl")
	attempt(t, Config{Registry: strings.Replace(address, "https", "http", 1)}, "with its scheme")
	attempt(t, Config{Registry: strings.Replace(serve(t, nil, handler), "http", "https", 1)}, "does not speak TLS")
}

func TestInheritedTokenTakesThePoolAndTheRegistrysOwnScope(t *testing.T) {
	var got http.Header
	address := serve(t, nil, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got = r.Header
		fmt.Fprint(w, "[]")
	}))
	endpoint, _ := newTokenEndpoint(t, nil)
	kafka := []string{
		useSASL, "sasl.mechanism=OAUTHBEARER", "sasl.oauthbearer.token.endpoint.url=" + endpoint, "bearer.auth.credentials.source=SASL_OAUTHBEARER_INHERIT",
		`sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required clientId="app" clientSecret="` + secret +
			`" scope="kafka" extension_identityPoolId="pool-1";`,
	}
	for own, want := range map[string]string{
		"": "kafka pool-1",
		"bearer.auth.scope=schemas\nbearer.auth.identity.pool.id=pool-2": "schemas pool-2",
	} {
		attempt(t, Config{Registry: address}, "", append(kafka, own)...)
		scope := strings.TrimPrefix(got.Get("Authorization"), "Bearer "+secret+".")
		if sent := scope + " " + got.Get("Confluent-Identity-Pool-Id"); sent != want {
			t.Errorf("with %q: sent %q, want %q", own, sent, want)
		}
	}
}
