package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// serve answers for all workers over HTTP until the returned function is called.
func (p *process) serve(ctx context.Context, address string) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve metrics: %w", err)
	}
	ofProcess := prometheus.NewRegistry()
	ofProcess.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	gatherers := prometheus.Gatherers{ofProcess}
	for _, w := range p.workers {
		gatherers = append(gatherers, w.status.metrics.registry)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(gatherers, promhttp.HandlerOpts{}))
	// An outage leaves the worker healthy: a restart would not end it.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		reason := p.unready()
		if reason != "" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintln(w, cmp.Or(reason, "ok"))
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			p.log.Error("stopped serving metrics", "error", err)
		}
	}()
	p.log.Info("serving /metrics, /healthz and /readyz", "address", listener.Addr().String())
	return func() { server.Close() }, nil
}

// unready has a line for each job that is not at work. One that has come to a good end has none.
func (p *process) unready() string {
	var lines []string
	for _, w := range p.workers {
		var reason string
		switch outcome := w.outcome.Load(); {
		case outcome == nil:
			reason = w.status.unready()
		case outcome.err != nil:
			reason = "failed; see the log" // the error may show a record's contents
		}
		if reason == "" {
			continue
		}
		if len(p.workers) > 1 {
			reason = w.plan.Name + ": " + reason
		}
		lines = append(lines, reason)
	}
	return strings.Join(lines, "\n")
}
