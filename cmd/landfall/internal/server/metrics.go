package server

import (
	"context"
	"log/slog"

	"github.com/landfall-workflows/landfall/pkg/platform/telemetry"
)

func (s *Server) listenForScrapes(ctx context.Context) error {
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
	s.backs = append(s.backs, func(ctx context.Context) error { return metrics.Serve(ctx, listener) })
	slog.Info("serving /metrics", "address", listener.Addr().String())
	return nil
}
