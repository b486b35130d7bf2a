//go:build e2e

package e2e

import (
	"bytes"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// brokerProxy stands between migrate and one broker, and cuts connections.
type brokerProxy struct {
	address, broker string
	// In answers the proxy's address replaces the broker's, or clients would go round it.
	brokerBytes, ownBytes []byte

	// doomed is a kind of request whose next answer is lost with its connection, or nil.
	doomed atomic.Pointer[kmsg.Key]

	mu          sync.Mutex
	down        bool
	connections map[net.Conn]bool
}

func newBrokerProxy(t *testing.T, broker string) *brokerProxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &brokerProxy{address: listener.Addr().String(), broker: broker, connections: map[net.Conn]bool{}}
	p.brokerBytes, p.ownBytes = wireAddress(t, broker), wireAddress(t, p.address)
	t.Cleanup(func() {
		listener.Close()
		p.setDown(true)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

func wireAddress(t *testing.T, address string) []byte {
	host, port, err := net.SplitHostPort(address)
	must(t, err)
	number, err := strconv.ParseInt(port, 10, 32)
	must(t, err)
	return kbin.AppendInt32([]byte(host), int32(number))
}

// setDown cuts all connections, and says whether new ones are cut too.
func (p *brokerProxy) setDown(down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = down
	for c := range p.connections {
		c.Close()
	}
	clear(p.connections)
}

func (p *brokerProxy) admit(client net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.connections[client] = true
	return !p.down
}

func (p *brokerProxy) serve(client net.Conn) {
	defer client.Close()
	if !p.admit(client) {
		return
	}
	broker, err := net.Dial("tcp", p.broker)
	if err != nil {
		return
	}
	defer broker.Close()
	// A broker works on one request of a connection at a time, so the proxy can too.
	for {
		request, err := readFrame(client)
		if err != nil || writeFrame(broker, request) != nil {
			return
		}
		answer, err := readFrame(broker)
		kind := kmsg.Key((&kbin.Reader{Src: request}).Int16())
		if doomed := p.doomed.Load(); err != nil || doomed != nil && *doomed == kind && p.doomed.CompareAndSwap(doomed, nil) {
			return
		}
		if writeFrame(client, bytes.ReplaceAll(answer, p.brokerBytes, p.ownBytes)) != nil {
			return
		}
	}
}

func readFrame(from io.Reader) ([]byte, error) {
	size := make([]byte, 4)
	if _, err := io.ReadFull(from, size); err != nil {
		return nil, err
	}
	body := make([]byte, (&kbin.Reader{Src: size}).Int32())
	_, err := io.ReadFull(from, body)
	return body, err
}

func writeFrame(to io.Writer, body []byte) error {
	_, err := to.Write(kbin.AppendBytes(nil, body))
	return err
}
