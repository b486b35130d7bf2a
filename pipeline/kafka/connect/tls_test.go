package connect

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"software.sslmate.com/src/go-pkcs12"
)

const useTLS = "security.protocol=ssl"

func TestTrustStores(t *testing.T) {
	ca := newCA(t)
	_, config := newBroker(t, kfake.TLS(ca.issue("broker").server()))
	p12, err := pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{ca.certificate}, secret)
	check(t, err)
	const store, password = "ssl.truststore.location=", "ssl.truststore.password=" + secret
	pemFile, jksFile, p12File := writeFile(t, ca.certificatePEM()), writeFile(t, ca.jks(secret, "")), writeFile(t, p12)
	for _, tc := range [][]string{
		{"", "ssl.ca.location=" + pemFile},
		{"", "ssl.ca.location=" + path.Dir(pemFile)},
		{"", "ssl.ca.pem=" + strings.ReplaceAll(string(ca.certificatePEM()), "\n", `\n`)},
		{"", "ssl.truststore.type=PEM", "ssl.truststore.certificates=" + continued(ca.certificatePEM())},
		{"", "ssl.truststore.type=PEM", store + pemFile},
		{"", store + jksFile, password},
		{"", store + jksFile},
		{"", store + p12File, password, "ssl.truststore.type=PKCS12"},
		{"", store + p12File, password},
		{"", "enable.ssl.certificate.verification=false"},
		{"ssl.truststore.location: its password is wrong", store + jksFile, password + "x"},
		{"ssl.truststore.location: its password is wrong", store + p12File, password + "x"},
		{"broken JKS store", store + writeFile(t, ca.jks(secret, "")[:60])},
		{"set its type to PEM", store + pemFile},
		{"no such file", store + pemFile + ".missing"},
		{"no certificate", "ssl.ca.location=" + t.TempDir()},
		{"name the brokers' CA"},
		{"name the brokers' CA", "ssl.ca.location=" + writeFile(t, newCA(t).certificatePEM())},
	} {
		attempt(t, config, tc[0], append(tc[1:], useTLS)...)
	}
}

func TestClientCertificates(t *testing.T) {
	ca := newCA(t)
	client := ca.issue("client")
	_, config := newBroker(t, kfake.TLS(ca.issue("broker").server(ca)))
	// The CA comes first, as it can in a store that keytool has added it to.
	p12, err := pkcs12.Modern.Encode(client.key, ca.certificate, []*x509.Certificate{client.certificate}, secret)
	check(t, err)
	const store, password, keyPassword = "ssl.keystore.location=", "ssl.keystore.password=" + secret, "ssl.key.password=" + secret
	certificate := "ssl.certificate.location=" + writeFile(t, client.certificatePEM())
	key := func(text []byte) string { return "ssl.key.location=" + writeFile(t, text) }
	for _, tc := range [][]string{
		{"", certificate, key(client.keyPEM(""))},
		{"", certificate, key(client.keyPEM(secret)), keyPassword},
		{"", certificate, key(client.legacyKeyPEM(secret)), keyPassword},
		{"", "ssl.keystore.certificate.chain=" + continued(client.certificatePEM()), "ssl.keystore.key=" + continued(client.keyPEM(secret)), keyPassword},
		{"", "ssl.keystore.type=PEM", store + writeFile(t, slices.Concat(client.keyPEM(""), client.certificatePEM()))},
		{"", store + writeFile(t, p12), password},
		{"", store + writeFile(t, ca.jks(secret, secret, client)), password},
		{"", store + writeFile(t, ca.jks(secret, secret+"2", client)), password, keyPassword + "2"},
		{"check ssl.key.password", store + writeFile(t, ca.jks(secret, secret+"2", client)), password},
		{"second key", store + writeFile(t, ca.jks(secret, secret, client, ca.issue("other"))), password},
		{"no certificate that can be used", store + writeFile(t, ca.jks(secret, "")), password},
		{"set ssl.key.password", certificate, key(client.keyPEM(secret))},
		{"check ssl.key.password", certificate, key(client.keyPEM(secret)), keyPassword + "x"},
		{"check ssl.key.password", certificate, key(client.legacyKeyPEM(secret)), keyPassword + "x"},
		{"no certificate belongs to the private key", certificate, key(ca.keyPEM(""))},
		{"there is no private key", certificate},
		{"in place of a path", certificate, "ssl.key.location=" + continued(client.keyPEM(""))},
		{"client certificate"},
	} {
		attempt(t, config, tc[0], append(tc[1:], useTLS, "ssl.ca.pem="+continued(ca.certificatePEM()))...)
	}
}

func TestHostNameCheckCanBeOffWhileTheChainIsChecked(t *testing.T) {
	ca := newCA(t)
	_, config := newBroker(t, kfake.TLS(ca.issue("elsewhere").server()))
	trust := "ssl.ca.pem=" + continued(ca.certificatePEM())
	attempt(t, config, "a host name that their certificate holds", useTLS, trust)
	for _, off := range []string{"ssl.endpoint.identification.algorithm=", "ssl.endpoint.identification.algorithm=none"} {
		if log := attempt(t, config, "", useTLS, trust, off); !strings.Contains(log, "host name is not checked") {
			t.Errorf("no warning in:\n%s", log)
		}
		attempt(t, config, "unknown authority", useTLS, off)
	}
}

func TestProtocolMismatch(t *testing.T) {
	ca := newCA(t)
	server := ca.issue("broker").server()
	server.MaxVersion = tls.VersionTLS12
	_, secured := newBroker(t, kfake.TLS(server))
	attempt(t, secured, "security.protocol, now PLAINTEXT")
	attempt(t, secured, "protocol version", useTLS, "ssl.ca.pem="+continued(ca.certificatePEM()), "ssl.enabled.protocols=TLSv1.3")
}

func TestCertificateWithOnlyACommonName(t *testing.T) {
	ca := newCA(t)
	server := ca.sign(&x509.Certificate{Subject: pkix.Name{CommonName: "127.0.0.1"}}).server()
	_, config := newBroker(t, kfake.TLS(server))
	trust := "ssl.ca.pem=" + continued(ca.certificatePEM())
	attempt(t, config, "a common name and no subject alternative name", useTLS, trust)
	attempt(t, config, "", useTLS, trust, "ssl.endpoint.identification.algorithm=none")

	registry := Config{Registry: serve(t, server, http.NotFoundHandler())}
	attempt(t, registry, "set schema.registry.ssl.endpoint.identification.algorithm=none", "schema.registry."+trust)
}

func TestOnlyTheListedCipherSuitesAreUsed(t *testing.T) {
	ca := newCA(t)
	var used atomic.Uint32
	server := ca.issue("broker").server()
	server.VerifyConnection = func(state tls.ConnectionState) error {
		used.Store(uint32(state.CipherSuite))
		return nil
	}
	_, config := newBroker(t, kfake.TLS(server))
	trust := "ssl.ca.pem=" + continued(ca.certificatePEM())

	attempt(t, config, "", useTLS, trust, "ssl.cipher.suites=TLS_DHE_RSA_WITH_AES_256_GCM_SHA384, TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384")
	if got := uint16(used.Load()); got != tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384 {
		t.Errorf("the suite is %s", tls.CipherSuiteName(got))
	}
	attempt(t, config, "", useTLS, trust, "ssl.cipher.suites=TLS_AES_128_GCM_SHA256,TLS_CHACHA20_POLY1305_SHA256")
	// A server of Go's never prefers this one.
	attempt(t, config, "add it to ssl.cipher.suites", useTLS, trust, "ssl.cipher.suites=TLS_AES_256_GCM_SHA384")
	attempt(t, config, "unknown authority", useTLS, "ssl.endpoint.identification.algorithm=", "ssl.cipher.suites=TLS_AES_128_GCM_SHA256,TLS_CHACHA20_POLY1305_SHA256")
}

func TestHarmlessSettingsOfJavaAreTaken(t *testing.T) {
	ca := newCA(t)
	_, config := newBroker(t, kfake.TLS(ca.issue("broker").server()))
	trust := "ssl.ca.pem=" + continued(ca.certificatePEM())
	attempt(t, config, "", useTLS, trust,
		"ssl.trustmanager.algorithm=PKIX", "ssl.keymanager.algorithm=SunX509", "sasl.kerberos.service.name=kafka", "config.providers=file",
		"confluent.monitoring.interceptor.sasl.mechanism=PLAIN", "value.converter.basic.auth.user.info=app:"+secret,
		"producer.enable.metrics.push=true", "consumer.enable.metrics.push=false", "bearer.auth.scope.claim.name=scp", "ssl.principal.mapping.rules=DEFAULT",
		"producer.security.protocol=SASL_SSL", "consumer.max.poll.records=5", "producer.client.id=a", "consumer.client.id=b")
	attempt(t, config, "", "producer."+useTLS, "consumer."+useTLS, "producer."+trust, "consumer."+trust)
	if log := attempt(t, config, "", useTLS, trust, "sasl.mechanism=PLAIN", "sasl.password="+secret); !strings.Contains(log, "setting=sasl.password") {
		t.Errorf("no warning of the password that is not used:\n%s", log)
	}
}
