package connect

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
)

// party is a key with its certificate.
type party struct {
	t           *testing.T
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate
}

func newCA(t *testing.T) party {
	return party{t: t}.sign(&x509.Certificate{Subject: pkix.Name{CommonName: "CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
}

// issue makes a certificate for a name, and for 127.0.0.1 unless the name is "elsewhere".
func (ca party) issue(name string) party {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}}
	if name == "elsewhere" {
		template.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 2)}
	} else {
		template.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1)}
	}
	return ca.sign(template)
}

func (ca party) sign(template *x509.Certificate) party {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(ca.t, err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	if ca.key == nil {
		ca.key, ca.certificate = key, template
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.certificate, key.Public(), ca.key)
	check(ca.t, err)
	certificate, err := x509.ParseCertificate(der)
	check(ca.t, err)
	return party{ca.t, key, certificate}
}

// server returns a server's settings. Any CAs given are those that a client's certificate must come from.
func (p party) server(clientCAs ...party) *tls.Config {
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{p.certificate.Raw}, PrivateKey: p.key}}, ClientCAs: x509.NewCertPool()}
	for _, ca := range clientCAs {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		config.ClientCAs.AddCert(ca.certificate)
	}
	return config
}

func (p party) certificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.certificate.Raw})
}

func (p party) keyPEM(password string) []byte {
	der, err := pkcs8.MarshalPrivateKey(p.key, []byte(password), nil)
	check(p.t, err)
	if password == "" {
		return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	}
	return pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: der})
}

func (p party) legacyKeyPEM(password string) []byte {
	der, err := x509.MarshalECPrivateKey(p.key)
	check(p.t, err)
	block, err := x509.EncryptPEMBlock(rand.Reader, "EC PRIVATE KEY", der, []byte(password), x509.PEMCipherAES256) //nolint:staticcheck // the format under test
	check(p.t, err)
	return pem.EncodeToMemory(block)
}

// jks makes a store that trusts the CA and holds a key for each holder.
func (ca party) jks(password, keyPassword string, holders ...party) []byte {
	entry := func(p party) keystore.Certificate {
		return keystore.Certificate{Type: "X509", Content: p.certificate.Raw}
	}
	store := keystore.New()
	check(ca.t, store.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: entry(ca)}))
	for _, p := range holders {
		der, err := x509.MarshalPKCS8PrivateKey(p.key)
		check(ca.t, err)
		key := keystore.PrivateKeyEntry{PrivateKey: der, CertificateChain: []keystore.Certificate{entry(p), entry(ca)}}
		check(ca.t, store.SetPrivateKeyEntry(p.certificate.Subject.CommonName, key, []byte(keyPassword)))
	}
	var out bytes.Buffer
	check(ca.t, store.Store(&out, []byte(password)))
	return out.Bytes()
}

// continued writes PEM over continued lines, which lose their breaks.
func continued(text []byte) string {
	return strings.ReplaceAll(strings.TrimSpace(string(text)), "\n", "\\\n  ")
}
