package connect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// closedAddress was ours a moment ago, and now refuses connections.
func closedAddress(t *testing.T) *net.TCPAddr {
	listener := listen(t)
	listener.Close()
	return listener.Addr().(*net.TCPAddr)
}

func TestWrongAddresses(t *testing.T) {
	attempt(t, Config{Brokers: []string{closedAddress(t).String()}}, "that Kafka is running")
	web := listen(t)
	go func() {
		for conn, err := web.Accept(); err == nil; conn, err = web.Accept() {
			fmt.Fprint(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
			conn.Close()
		}
	}()
	attempt(t, Config{Brokers: []string{web.Addr().String()}}, "check that this is a Kafka port")
}

func TestSilentAddressDoesNotHoldUpTheOthers(t *testing.T) {
	_, config := newBroker(t)
	config.Brokers = []string{listen(t).Addr().String(), listen(t).Addr().String(), config.Brokers[0]}
	attempt(t, config, "")
}

func TestSilentBrokerIsGivenUpOn(t *testing.T) {
	defer func(d time.Duration) { reachTimeout = d }(reachTimeout)
	reachTimeout = 200 * time.Millisecond
	config := Config{Brokers: []string{listen(t).Addr().String()}}
	attempt(t, config, "no answer in 200ms")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, config); !errors.Is(err, context.Canceled) {
		t.Errorf("when interrupted: %v", err)
	}
}

func TestUnreachableAdvertisedAddress(t *testing.T) {
	broker, config := newBroker(t)
	closed := closedAddress(t)
	broker.ControlKey(int16(kmsg.Metadata), func(req kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		resp := req.ResponseKind().(*kmsg.MetadataResponse)
		resp.Brokers = []kmsg.MetadataResponseBroker{{Host: "127.0.0.1", Port: int32(closed.Port)}}
		return resp, nil, true
	})
	attempt(t, config, "sends clients to "+closed.String())
}

func TestRegistryIsNotNeededToConnect(t *testing.T) {
	_, config := newBroker(t)
	attempt(t, config, "", "schema.registry.url=http://"+closedAddress(t).String())
}
