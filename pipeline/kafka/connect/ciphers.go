package connect

import (
	"crypto/tls"
	"fmt"
	"slices"
)

// cipherSuites allows only the listed suites. Java names them as Go does, and those that Go lacks are left out.
func (t tlsSettings) cipherSuites(config *tls.Config) error {
	name := t.prefix + "ssl.cipher.suites"
	listed := list(t.get(name))
	if len(listed) == 0 {
		return nil
	}
	var allowed, versions []uint16
	for _, suite := range tls.CipherSuites() {
		if slices.Contains(listed, suite.Name) {
			allowed = append(allowed, suite.ID)
			versions = append(versions, suite.SupportedVersions...)
		}
	}
	if !slices.Contains(versions, tls.VersionTLS12) {
		config.MinVersion = tls.VersionTLS13
	}
	if !slices.Contains(versions, tls.VersionTLS13) {
		config.MaxVersion = tls.VersionTLS12
	}
	if config.MinVersion > config.MaxVersion {
		return fmt.Errorf("%s lists no suite that migrate has for the enabled versions of TLS; add one by its standard name, such as %s",
			name, tls.CipherSuiteName(tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384))
	}
	config.CipherSuites = allowed

	// Go offers all of TLS 1.3's suites whatever the list, so the server's choice is checked before anything is sent.
	verify := config.VerifyConnection
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if !slices.Contains(allowed, state.CipherSuite) {
			return fmt.Errorf("the server chose the cipher suite %s; add it to %s", tls.CipherSuiteName(state.CipherSuite), name)
		}
		if verify != nil {
			return verify(state)
		}
		return nil
	}
	return nil
}
