// Package link is the executor's connection to the collector. It repeats each call until the call
// succeeds or the collector says that the attempt is not this executor's.
package link

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

const (
	maxMessage = 64 << 20
	// MaxPayload is what one message holds beside its session and framing.
	MaxPayload = maxMessage - 64<<10

	firstPause = 50 * time.Millisecond
	maxPause   = 5 * time.Second
)

// Link is a connection that outlives any outage.
type Link struct {
	collector Collector
	transport credentials.TransportCredentials
	log       *slog.Logger

	mu   sync.Mutex
	conn *grpc.ClientConn
}

// Dial does not wait for the collector to answer.
func Dial(collector Collector, log *slog.Logger) (*Link, error) {
	transport, err := collector.transport()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", startup.EnvCollectorCA, err)
	}
	l := &Link{collector: collector, transport: transport, log: log}
	if l.conn, err = l.connect(); err != nil {
		return nil, fmt.Errorf("the collector's address %q: %w", collector.Address, err)
	}
	return l, nil
}

// Close ends the connection.
func (l *Link) Close() {
	_ = l.current().Close()
}

func (l *Link) connect() (*grpc.ClientConn, error) {
	target, options := l.collector.target()
	return grpc.NewClient(target, append(options,
		grpc.WithTransportCredentials(l.transport),
		grpc.WithNoProxy(), // HTTPS_PROXY is meant for the command.
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: maxPause,
		}))...)
}

func (l *Link) current() *grpc.ClientConn {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.conn
}

// replace gives up a connection that has gone silent, which TCP would take many minutes to do.
func (l *Link) replace(silent *grpc.ClientConn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn != silent {
		return
	}
	if fresh, err := l.connect(); err == nil {
		l.conn = fresh
		_ = silent.Close()
	}
}

type call func(context.Context, executorv1.ExecutorServiceClient) error

// insist repeats a call, with a timeout for each try and pauses of at most longestPause.
func (l *Link) insist(ctx context.Context, name string, timeout, longestPause time.Duration, c call) error {
	var said string
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := l.try(ctx, timeout, c)
		if err == nil {
			return nil
		}
		if isFinal(err) {
			return fmt.Errorf("the collector refused the %s: %w", name, err)
		}
		if ctx.Err() == nil && err.Error() != said {
			said = err.Error()
			l.log.Warn("waiting for the collector, and trying again", "call", name, "collector", l.collector.Address, "reason", said)
		}
		select {
		case <-time.After(pause - rand.N(pause/4+1)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *Link) try(ctx context.Context, timeout time.Duration, c call) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn := l.current()
	err := c(ctx, executorv1.NewExecutorServiceClient(conn))
	if status.Code(err) == codes.DeadlineExceeded {
		l.replace(conn)
	}
	return err
}

func isFinal(err error) bool {
	code := status.Code(err)
	return code == codes.FailedPrecondition || code == codes.PermissionDenied || code == codes.NotFound
}
