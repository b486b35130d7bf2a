package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// credentialError is a failure to get credentials, before any broker has seen them.
type credentialError struct{ error }

func (e *credentialError) Unwrap() error { return e.error }

const iamOAuthHandler = "IAMOAuthBearerLoginCallbackHandler"

// callbackHandlers are the Java classes whose work we do ourselves, by mechanism.
var callbackHandlers = map[string][]string{
	"OAUTHBEARER": {"OAuthBearerLoginCallbackHandler", iamOAuthHandler},
	"AWS_MSK_IAM": {"IAMClientCallbackHandler"},
}

func (k *kafkaSettings) readSASL(s *settings) error {
	name, err := s.choice([]string{"", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"}, "sasl.mechanism", "sasl.mechanisms")
	if err != nil {
		return err
	}
	if name == "" {
		return fmt.Errorf("security.protocol=%s needs sasl.mechanism; its usual default, GSSAPI (Kerberos), is not supported", k.protocol)
	}
	if err := s.addJAAS(name); err != nil {
		return err
	}
	handlers, err := readHandlers(s, name)
	switch {
	case err != nil:
	case takesPassword(name):
		k.mechanism, err = passwordMechanism(s, name)
	case name == "AWS_MSK_IAM":
		k.mechanism, err = iamMechanism(s)
	case slices.Contains(handlers, iamOAuthHandler):
		var tokens tokenSource
		tokens, err = iamTokens(s, k.brokers)
		k.mechanism = bearerMechanism(tokens, nil)
	default:
		err = k.readOAuth(s)
	}
	return err
}

func readHandlers(s *settings, mechanism string) ([]string, error) {
	var handlers []string
	for _, name := range []string{"sasl.login.callback.handler.class", "sasl.client.callback.handler.class"} {
		class := s.get(name)
		if class == "" {
			continue
		}
		if !slices.Contains(callbackHandlers[mechanism], className(class)) {
			return nil, fmt.Errorf("%s=%s is not supported with %s: migrate cannot run Java classes", name, quoteWord(class), mechanism)
		}
		handlers = append(handlers, className(class))
	}
	return handlers, nil
}

func saslUser(s *settings) (user, password string) {
	return s.get("sasl.username", jaas+"username"), s.get("sasl.password", jaas+"password")
}

func passwordMechanism(s *settings, name string) (sasl.Mechanism, error) {
	user, password := saslUser(s)
	if user == "" || password == "" {
		return nil, fmt.Errorf("sasl.mechanism=%s needs a user and a password; set sasl.jaas.config, or sasl.username and sasl.password", name)
	}
	if name == "PLAIN" {
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	}
	auth := scram.Auth{User: user, Pass: password, IsToken: strings.EqualFold(s.get(jaas+"tokenauth"), "true")}
	if name == "SCRAM-SHA-256" {
		return auth.AsSha256Mechanism(), nil
	}
	return auth.AsSha512Mechanism(), nil
}

var saslTokenSettings = tokenSettings{
	url:    []string{"sasl.oauthbearer.token.endpoint.url"},
	id:     []string{"sasl.oauthbearer.client.id", "sasl.oauthbearer.client.credentials.client.id", jaas + "clientId"},
	secret: []string{"sasl.oauthbearer.client.secret", "sasl.oauthbearer.client.credentials.client.secret", jaas + "clientSecret"},
	scope:  []string{"sasl.oauthbearer.scope", jaas + "scope"},
}

func (k *kafkaSettings) readOAuth(s *settings) error {
	if _, err := s.choice([]string{"oidc"}, "sasl.oauthbearer.method"); err != nil {
		return err
	}
	s.alias(jaas+"ssl.ca.location", "https.ca.location")
	s.alias(jaas+"ssl.ca.pem", "https.ca.pem")
	var err error
	k.tokens, err = readTokenSource(tlsSettings{s, jaas}, saslTokenSettings)
	if err != nil {
		return err
	}
	extensions, err := readExtensions(s)
	k.mechanism = bearerMechanism(k.tokens, extensions)
	return err
}

func readExtensions(s *settings) (map[string]string, error) {
	extensions := map[string]string{}
	for _, name := range s.unread() {
		if key, ok := strings.CutPrefix(name, jaas+"extension_"); ok {
			extensions[key] = s.get(name)
		}
	}
	for _, pair := range list(s.get("sasl.oauthbearer.extensions")) {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, errors.New("sasl.oauthbearer.extensions is not a list of key=value")
		}
		extensions[key] = value
	}
	return extensions, nil
}

func bearerMechanism(tokens tokenSource, extensions map[string]string) sasl.Mechanism {
	return oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		token, err := tokens(ctx)
		if err != nil {
			return oauth.Auth{}, &credentialError{err}
		}
		return oauth.Auth{Token: token, Extensions: extensions}, nil
	})
}
