package connect

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// reachTimeout keeps a wrong address from looking like a hang. Only tests change it.
var reachTimeout = 10 * time.Second

// reach checks that a bootstrap address lets us in, and then that a broker which it advertises does.
// Left to the first real request, either fault would be retried at length and reported vaguely. It returns the cluster's id.
func (c *Cluster) reach(parent context.Context) (string, error) {
	k := c.kafka
	ctx, cancel := context.WithTimeout(parent, reachTimeout)
	defer cancel()
	metadata, err := c.askAny(ctx, k.brokers)
	if err != nil {
		return "", failure(parent, fmt.Sprintf("cannot connect to Kafka at %s", strings.Join(k.brokers, ",")), err, k.advice(err))
	}
	var advertised []string
	for _, b := range metadata.Brokers {
		advertised = append(advertised, net.JoinHostPort(b.Host, fmt.Sprint(b.Port)))
	}
	if _, err := c.askAny(ctx, advertised); err != nil {
		what := fmt.Sprintf("Kafka at %s answers, but sends clients to %s, where they cannot connect", strings.Join(k.brokers, ","), strings.Join(advertised, ","))
		return "", failure(parent, what, err, "check the brokers' advertised.listeners, or connect through another listener")
	}
	return metadata.Cluster, nil
}

func failure(ctx context.Context, what string, cause error, advice string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		return fmt.Errorf("%s: no answer in %s; %s", what, reachTimeout, advice)
	}
	return fmt.Errorf("%s: %w; %s", what, cause, advice)
}

// askAny asks all addresses at once for the list of brokers, so that a dead one does not use up the time of the rest.
func (c *Cluster) askAny(ctx context.Context, addresses []string) (kadm.Metadata, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type answer struct {
		metadata kadm.Metadata
		err      error
	}
	answers := make(chan answer, len(addresses))
	for _, address := range addresses {
		// The slower questions outlive this call, so they must not touch the cluster.
		client, err := c.NewClient(kgo.SeedBrokers(address), kgo.WithContext(ctx), kgo.RequestRetries(0))
		if err != nil {
			answers <- answer{err: err}
			continue
		}
		go func() {
			defer client.Close()
			metadata, err := kadm.NewClient(client).BrokerMetadata(ctx)
			answers <- answer{metadata, err}
		}()
	}
	failed := errors.New("no broker is listed")
	for i := range addresses {
		var a answer
		select {
		case a = <-answers:
		case <-ctx.Done():
			a.err = ctx.Err()
		}
		if a.err == nil {
			return a.metadata, nil
		}
		// A broker that turned us away says more than one that is down.
		if i == 0 || isUnreachable(failed) && !isUnreachable(a.err) {
			failed = a.err
		}
	}
	return kadm.Metadata{}, failed
}

func isUnreachable(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial" || errors.Is(err, context.DeadlineExceeded)
}

// advice names the settings that most likely explain a failure to connect.
func (k kafkaSettings) advice(err error) string {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, noCredentials := errors.AsType[*credentialError](err)
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)
	protocol := "check that security.protocol, now " + k.protocol + ", is that of the listener"
	switch {
	case noCredentials:
		return "check the sasl settings"
	case hasOnlyCommonName(err):
		return commonNameAdvice("")
	case untrusted:
		return "name the brokers' CA in ssl.truststore.location or ssl.ca.location, and use a host name that their certificate holds"
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return "check the credentials, and sasl.mechanism"
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return "set sasl.mechanism to one that the listener has enabled"
	case strings.Contains(err.Error(), "remote error: tls"):
		return "if the listener wants a client certificate, set ssl.keystore.location or ssl.certificate.location to one that it trusts"
	case errors.Is(err, context.DeadlineExceeded):
		return "check that " + k.flag + " or bootstrap.servers names a Kafka port that this host can reach; " + protocol
	case isUnreachable(err):
		return "check " + k.flag + " or bootstrap.servers, and that Kafka is running"
	case hungUp && k.mechanism != nil:
		return "check the credentials; " + protocol
	}
	return "check that this is a Kafka port; " + protocol
}
