package connect

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
)

const (
	defaultBroker = "localhost:9092"
	defaultPort   = "9092"
)

// kafkaSettings are all that the settings can say about Kafka. Nothing here bears on delivery.
type kafkaSettings struct {
	flag        string // the one that gives the brokers, for messages
	brokers     []string
	protocol    string
	tls         *tls.Config    // nil without TLS
	mechanism   sasl.Mechanism // nil without SASL
	tokens      tokenSource    // nil without a token endpoint
	clientID    string
	rack        string
	compression string
}

var brokersNames = []string{"bootstrap.servers", "metadata.broker.list"}

func readKafka(s *settings) (k kafkaSettings, err error) {
	k.flag = s.flag("brokers")
	k.clientID = cmp.Or(s.get("client.id"), "migrate")
	k.rack = s.get("client.rack")
	if k.compression, err = s.choice([]string{"", "snappy", "none", "gzip", "lz4", "zstd"}, "compression.type", "compression.codec"); err != nil {
		return k, err
	}
	if k.brokers, err = parseBrokers(cmp.Or(s.get(brokersNames...), defaultBroker), s.flag); err != nil {
		return k, err
	}
	if k.protocol, err = s.choice([]string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}, "security.protocol"); err != nil {
		return k, err
	}
	if strings.HasSuffix(k.protocol, "SSL") {
		if k.tls, err = (tlsSettings{s, ""}).config(false); err != nil {
			return k, err
		}
	}
	if strings.HasPrefix(k.protocol, "SASL") {
		err = k.readSASL(s)
	}
	return k, err
}

// listenerName is the prefix that cloud consoles put before an address. Kafka's own clients skip it, too.
var listenerName = regexp.MustCompile(`^\w+://`)

func parseBrokers(text string, flag func(string) string) ([]string, error) {
	var brokers []string
	for i, address := range list(text) {
		if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
			return nil, fmt.Errorf("broker address %d is a URL; give brokers as host:port, and the registry's URL with %s", i+1, flag("registry"))
		}
		address = listenerName.ReplaceAllString(address, "")
		if !strings.Contains(address, ":") {
			address = net.JoinHostPort(address, defaultPort)
		}
		host, port, err := net.SplitHostPort(address)
		if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || host == "" || strings.ContainsAny(host, "@=") {
			return nil, fmt.Errorf("broker address %d is not host:port; check %s or bootstrap.servers", i+1, flag("brokers"))
		}
		brokers = append(brokers, address)
	}
	if len(brokers) == 0 {
		return nil, fmt.Errorf("no broker address in %q; check %s or bootstrap.servers", text, flag("brokers"))
	}
	return brokers, nil
}

func (k kafkaSettings) options(log *slog.Logger) []kgo.Opt {
	options := []kgo.Opt{
		kgo.SeedBrokers(k.brokers...),
		kgo.ClientID(k.clientID),
		kgo.WithLogger(clientLog{log}),
	}
	if k.tls != nil {
		options = append(options, kgo.DialTLSConfig(k.tls))
	}
	if k.mechanism != nil {
		options = append(options, kgo.SASL(k.mechanism))
	}
	return options
}

// clientLog shows the Kafka client's account of itself at debug level only. It warns of much that it then mends,
// and what it cannot mend comes back as an error.
type clientLog struct{ log *slog.Logger }

func (l clientLog) Level() kgo.LogLevel {
	if l.log.Enabled(context.Background(), slog.LevelDebug) {
		return kgo.LogLevelInfo
	}
	return kgo.LogLevelNone
}

func (l clientLog) Log(_ kgo.LogLevel, message string, attributes ...any) {
	l.log.Debug("kafka client: "+message, attributes...)
}
