// Package kafkaproxy stands between clients and a cluster's brokers, on loopback, and breaks their connections.
// It is test support, not API: it may change in any release.
package kafkaproxy

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// State is how the brokers seem to the clients.
type State int

const (
	// Up passes everything on.
	Up State = iota
	// Down hangs up on every connection.
	Down
	// Silent keeps connections open, and answers nothing.
	Silent
)

// Verdict is what a trap makes of a request.
type Verdict int

const (
	// Skip passes the request on, and keeps the trap set. Every other verdict springs it.
	Skip Verdict = iota
	// Deliver passes the request on.
	Deliver
	// LoseRequest cuts the connection before the broker sees the request.
	LoseRequest
	// LoseAnswer cuts the connection after the broker has done the work.
	LoseAnswer
)

// Proxy has one port for each broker. It is safe for concurrent use.
type Proxy struct {
	routes []route

	mu          sync.Mutex
	state       State
	connections map[net.Conn]bool

	trapsMu sync.Mutex
	traps   []trap
}

type route struct {
	listener net.Listener
	broker   string
	// In answers the proxy's address replaces the broker's, or clients would go round it.
	brokerBytes, ownBytes []byte
}

type trap struct {
	ctx    context.Context
	decide func(kmsg.Key) Verdict
	sprung chan struct{}
}

// Start takes the host:port that each broker advertises. It cannot carry TLS.
func Start(brokers []string) (*Proxy, error) {
	p := &Proxy{connections: map[net.Conn]bool{}}
	for _, broker := range brokers {
		r, err := newRoute(broker)
		if err != nil {
			p.Close()
			return nil, err
		}
		p.routes = append(p.routes, r)
	}
	for _, r := range p.routes {
		go p.accept(r)
	}
	return p, nil
}

func newRoute(broker string) (r route, err error) {
	r.broker = broker
	r.brokerBytes, err = wireAddress(broker)
	if err != nil {
		return r, err
	}
	r.listener, err = net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return r, err
	}
	r.ownBytes, err = wireAddress(r.listener.Addr().String())
	return r, err
}

// wireAddress is a host and port as Kafka's protocol writes them.
func wireAddress(address string) ([]byte, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return binary.BigEndian.AppendUint32([]byte(host), uint32(number)), err
}

// Addresses returns what clients use in place of the brokers' addresses.
func (p *Proxy) Addresses() []string {
	var addresses []string
	for _, r := range p.routes {
		addresses = append(addresses, r.listener.Addr().String())
	}
	return addresses
}

// Close frees the ports and cuts all connections.
func (p *Proxy) Close() {
	for _, r := range p.routes {
		r.listener.Close()
	}
	p.Set(Down)
}

// Set changes the state. Unless that is Silent, it cuts all connections.
func (p *Proxy) Set(state State) {
	p.mu.Lock()
	p.state = state
	p.mu.Unlock()
	if state != Silent {
		p.Cut()
	}
}

// Cut hangs up on all connections that are open now.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for c := range p.connections {
		c.Close()
	}
}

// Trap has a function decide on each request, until it springs the trap or the context ends. All requests wait
// while it runs, so it can bring about a fault at an exact point. The channel is closed when the trap has sprung.
func (p *Proxy) Trap(ctx context.Context, decide func(kmsg.Key) Verdict) <-chan struct{} {
	t := trap{ctx: ctx, decide: decide, sprung: make(chan struct{})}
	p.trapsMu.Lock()
	defer p.trapsMu.Unlock()
	p.traps = append(p.traps, t)
	return t.sprung
}

// Next decides on the next request of one kind.
func Next(kind kmsg.Key, verdict Verdict) func(kmsg.Key) Verdict {
	return func(seen kmsg.Key) Verdict {
		if seen != kind {
			return Skip
		}
		return verdict
	}
}

func (p *Proxy) verdict(kind kmsg.Key) Verdict {
	p.trapsMu.Lock()
	defer p.trapsMu.Unlock()
	p.traps = slices.DeleteFunc(p.traps, func(t trap) bool { return t.ctx.Err() != nil })
	for i, t := range p.traps {
		if verdict := t.decide(kind); verdict != Skip {
			close(t.sprung)
			p.traps = slices.Delete(p.traps, i, i+1)
			return verdict
		}
	}
	return Deliver
}

func (p *Proxy) accept(r route) {
	for {
		client, err := r.listener.Accept()
		if err != nil {
			return
		}
		go func() {
			p.mu.Lock()
			p.connections[client] = true
			p.mu.Unlock()

			p.serve(client, r.broker)

			client.Close()
			p.mu.Lock()
			delete(p.connections, client)
			p.mu.Unlock()
		}()
	}
}

func (p *Proxy) serve(client net.Conn, address string) {
	if !p.passes(client) {
		return
	}
	broker, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer broker.Close()
	// A broker works on one request of a connection at a time, so the proxy can too.
	for {
		request, err := readFrame(client)
		if err != nil || len(request) < sizeBytes+2 {
			return
		}
		kind := kmsg.Key(binary.BigEndian.Uint16(request[sizeBytes:]))
		verdict := p.verdict(kind)
		if verdict == LoseRequest || !p.passes(client) {
			return
		}
		if _, err := broker.Write(request); err != nil {
			return
		}
		answer, err := readFrame(broker)
		if err != nil || verdict == LoseAnswer || !p.passes(client) {
			return
		}
		p.readdress(answer, kind)
		if _, err := client.Write(answer); err != nil {
			return
		}
	}
}

// passes reports whether a connection may go on. While the proxy is silent, it waits until the connection is closed.
func (p *Proxy) passes(client net.Conn) bool {
	p.mu.Lock()
	state := p.state
	p.mu.Unlock()
	if state == Silent {
		_, _ = io.Copy(io.Discard, client) // ends in an error if we cut the connection
	}
	return state == Up
}

// readdress edits in place, which suits 127.0.0.1 and localhost, as they have the same length.
func (p *Proxy) readdress(answer []byte, kind kmsg.Key) {
	if kind == kmsg.Fetch {
		// The addresses of new leaders come last, after records that may be many.
		answer = answer[max(len(answer)-256, 0):]
	}
	for _, r := range p.routes {
		if len(r.brokerBytes) == len(r.ownBytes) {
			copy(answer, bytes.ReplaceAll(answer, r.brokerBytes, r.ownBytes))
		}
	}
}

const sizeBytes = 4

// readFrame returns a message with the size in front of it.
func readFrame(from io.Reader) ([]byte, error) {
	var size [sizeBytes]byte
	if _, err := io.ReadFull(from, size[:]); err != nil {
		return nil, err
	}
	frame := make([]byte, sizeBytes+binary.BigEndian.Uint32(size[:]))
	copy(frame, size[:])
	_, err := io.ReadFull(from, frame[sizeBytes:])
	return frame, err
}
