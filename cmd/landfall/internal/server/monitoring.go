package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/telemetry"
)

// listenForProbes answers from the first moment, so that a long migration is not taken for a hang.
// Readiness asks neither the database nor a peer: their outage would take every replica out at once.
func (s *Server) listenForProbes(context.Context) error {
	if s.options.HealthListen == "" {
		return nil
	}
	listener, err := listen("--health-listen", s.options.HealthListen)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /livez", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !s.ready.Load() {
			http.Error(w, "starting or stopping", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	probes := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	s.closers = append(s.closers, listener, probes)
	go probes.Serve(listener) //nolint:errcheck // it ends with Close, and the probes show any other end
	return nil
}

// drain is the first stage of a shutdown. Callers learn late that a replica is leaving, so it goes on
// serving for a while after it has stopped being ready.
func (s *Server) drain(ctx context.Context) error {
	s.ready.Store(true)
	<-ctx.Done()
	s.ready.Store(false)
	if delay := s.options.ShutdownDelay; delay > 0 {
		slog.Info("Landfall will stop", "in", delay.String())
		time.Sleep(delay)
	}
	return nil
}

func (s *Server) listenForMetrics(ctx context.Context) error {
	metrics, err := telemetry.Start(ctx, s.options.MetricsListen != "")
	if err != nil {
		return err
	}
	if s.closers = append(s.closers, metrics); s.options.MetricsListen == "" {
		return nil
	}
	listener, err := listen("--metrics-listen", s.options.MetricsListen)
	if err != nil {
		return err
	}
	if listener, _, err = s.secure(listener, "http/1.1"); err != nil {
		return err
	}
	s.closers = append(s.closers, listener)
	s.backends = append(s.backends, func(ctx context.Context) error { return metrics.Serve(ctx, listener) })
	slog.Info("serving /metrics", "address", listener.Addr().String())
	return nil
}
