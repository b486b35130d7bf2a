package main

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"time"
)

// link is a proxy on loopback that makes the broker seem far away, or stalled.
type link struct {
	listener net.Listener
	broker   string
	delay    time.Duration // each way
	// stallUntil holds back large writes, as an overloaded target would.
	stallUntil time.Time
}

func startLink(broker string, roundTrip, stall time.Duration) (*link, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &link{listener: listener, broker: broker, delay: roundTrip / 2, stallUntil: time.Now().Add(stall)}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.serve(client)
		}
	}()
	return l, nil
}

func (l *link) address() string { return l.listener.Addr().String() }
func (l *link) close()          { _ = l.listener.Close() }

func (l *link) serve(client net.Conn) {
	broker, err := net.Dial("tcp", l.broker)
	if err != nil {
		_ = client.Close()
		return
	}
	const large = 64 << 10
	go l.forward(broker, client, func(request []byte) []byte {
		if len(request) > large {
			time.Sleep(time.Until(l.stallUntil))
		}
		return request
	})
	// The broker names itself in its answers, and the client would go there next.
	own, ours := wireAddress(l.broker), wireAddress(l.address())
	l.forward(client, broker, func(response []byte) []byte {
		if len(response) > large {
			return response
		}
		return bytes.ReplaceAll(response, own, ours)
	})
}

// wireAddress is a host and port as Kafka's protocol writes them.
func wireAddress(address string) []byte {
	parsed := netip.MustParseAddrPort(address)
	return binary.BigEndian.AppendUint32([]byte(parsed.Addr().String()), uint32(parsed.Port()))
}

// forward passes on whole messages, each after the delay, without limiting how many are on their way.
func (l *link) forward(to, from net.Conn, edit func([]byte) []byte) {
	type message struct {
		data []byte
		due  time.Time
	}
	queue := make(chan message, 64)
	defer close(queue)
	go func() {
		for m := range queue {
			time.Sleep(time.Until(m.due))
			_, _ = to.Write(m.data) // a broken connection shows on its reading side
		}
		_ = to.Close()
	}()
	for {
		var size [4]byte
		if _, err := io.ReadFull(from, size[:]); err != nil {
			return
		}
		data := make([]byte, 4+binary.BigEndian.Uint32(size[:]))
		copy(data, size[:])
		if _, err := io.ReadFull(from, data[4:]); err != nil {
			return
		}
		data = edit(data)
		queue <- message{data, time.Now().Add(l.delay)}
	}
}
