package connect

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// material is what a key store, a trust store or some PEM holds.
type material struct {
	certificates []*x509.Certificate
	key          any // nil if there is none
}

func (m *material) addCertificate(der []byte) error {
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return fmt.Errorf("a certificate in it cannot be read: %w", err)
	}
	m.certificates = append(m.certificates, certificate)
	return nil
}

// identity puts the key's own certificate first, where TLS wants it and stores do not always keep it.
func (m material) identity() (tls.Certificate, error) {
	signer, ok := m.key.(crypto.Signer)
	if !ok {
		return tls.Certificate{}, errors.New("there is no private key")
	}
	leaf := slices.IndexFunc(m.certificates, func(c *x509.Certificate) bool {
		public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && public.Equal(signer.Public())
	})
	if leaf < 0 {
		return tls.Certificate{}, errors.New("no certificate belongs to the private key")
	}
	identity := tls.Certificate{PrivateKey: signer, Certificate: [][]byte{m.certificates[leaf].Raw}}
	for _, c := range m.certificates {
		if !slices.ContainsFunc(identity.Certificate, func(der []byte) bool { return bytes.Equal(der, c.Raw) }) {
			identity.Certificate = append(identity.Certificate, c.Raw)
		}
	}
	return identity, nil
}

var jksMagic = []byte{0xfe, 0xed, 0xfe, 0xed}

// readStore opens a JKS or PKCS12 store. As in Java, the contents tell which, not the declared type:
// keytool writes PKCS12 whatever the file is called. A nil keyPassword asks for certificates only.
func readStore(data []byte, password string, keyPassword *string) (material, error) {
	if bytes.HasPrefix(data, jksMagic) {
		return readJKS(data, password, keyPassword)
	}
	if keyPassword == nil {
		if trusted, err := pkcs12.DecodeTrustStore(data, password); err == nil {
			return material{certificates: trusted}, nil
		}
	}
	key, leaf, chain, err := pkcs12.DecodeChain(data, password)
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return material{}, errStorePassword
	}
	if err != nil {
		return material{}, fmt.Errorf("it is no JKS or PKCS12 store that can be used here (%w); for a PEM file, set its type to PEM", err)
	}
	return material{key: key, certificates: append([]*x509.Certificate{leaf}, chain...)}, nil
}

var errStorePassword = errors.New("its password is wrong or missing")

func readJKS(data []byte, password string, keyPassword *string) (material, error) {
	store := keystore.New(keystore.WithOrderedAliases())
	if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil {
		if !strings.Contains(err.Error(), "invalid digest") {
			return material{}, fmt.Errorf("it is a broken JKS store: %w", err)
		}
		// The password only guards a checksum, which Java skips for a trust store that is given none.
		if password != "" || keyPassword != nil {
			return material{}, errStorePassword
		}
	}
	var m material
	for _, alias := range store.Aliases() {
		chain, err := m.takeJKSEntry(store, alias, password, keyPassword)
		for _, certificate := range chain {
			err = cmp.Or(err, m.addCertificate(certificate.Content))
		}
		if err != nil {
			return m, fmt.Errorf("entry %q: %w", alias, err)
		}
	}
	return m, nil
}

// takeJKSEntry returns the certificates of an entry that are of use, and keeps its key if one is wanted.
func (m *material) takeJKSEntry(store keystore.KeyStore, alias, password string, keyPassword *string) ([]keystore.Certificate, error) {
	isKey := store.IsPrivateKeyEntry(alias)
	switch {
	case keyPassword == nil && isKey:
		return store.GetPrivateKeyEntryCertificateChain(alias)
	case keyPassword == nil:
		entry, err := store.GetTrustedCertificateEntry(alias)
		return []keystore.Certificate{entry.Certificate}, err
	case !isKey:
		return nil, nil
	case m.key != nil:
		return nil, errors.New("it is the store's second key, so the identity to use is unclear; keep one")
	}
	entry, err := store.GetPrivateKeyEntry(alias, []byte(cmp.Or(*keyPassword, password)))
	if err != nil {
		return nil, errors.New("cannot decrypt its key; check ssl.key.password")
	}
	m.key, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
	return entry.CertificateChain, err
}
