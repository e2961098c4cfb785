// Package collector is the executor's client of the collector. It retries each call until the call
// succeeds or the collector says that the attempt is not this executor's.
package collector

import (
	"context"
	"encoding/base64"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/platform/trust"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

const (
	maxMessage = 64 << 20
	// MaxPayload is what one message holds beside its session and framing.
	MaxPayload = maxMessage - 64<<10

	firstPause = 50 * time.Millisecond
	maxPause   = 5 * time.Second
)

// Config holds the values of startup's EnvCollector, EnvCollectorIPs, EnvNameServers and EnvCollectorCA.
type Config struct{ Address, IPs, NameServers, CA string }

func (c Config) transport() (credentials.TransportCredentials, error) {
	if c.CA == "" {
		return insecure.NewCredentials(), nil
	}
	pem, err := base64.StdEncoding.DecodeString(c.CA)
	if err != nil {
		return nil, err
	}
	config, err := trust.Client(pem)
	return credentials.NewTLS(config), err
}

// Client is a connection that survives any outage.
type Client struct {
	config    Config
	transport credentials.TransportCredentials
	log       *slog.Logger
	conn      atomic.Pointer[grpc.ClientConn]
}

// Dial does not wait for the collector to answer.
func Dial(config Config, log *slog.Logger) (*Client, error) {
	transport, err := config.transport()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", startup.EnvCollectorCA, err)
	}
	c := &Client{config: config, transport: transport, log: log}
	conn, err := c.connect()
	if err != nil {
		return nil, fmt.Errorf("the collector's address %q: %w", config.Address, err)
	}
	c.conn.Store(conn)
	return c, nil
}

// Close ends the connection.
func (c *Client) Close() {
	_ = c.conn.Load().Close()
}

func (c *Client) connect() (*grpc.ClientConn, error) {
	target, options := c.config.target()
	return grpc.NewClient(target, append(options,
		grpc.WithTransportCredentials(c.transport),
		grpc.WithNoProxy(), // HTTPS_PROXY is meant for the command.
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstPause, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: maxPause,
		}))...)
}

// reconnect replaces a connection that has gone silent, which TCP would take many minutes to notice.
func (c *Client) reconnect(silent *grpc.ClientConn) {
	fresh, err := c.connect()
	switch {
	case err != nil:
	case c.conn.CompareAndSwap(silent, fresh):
		_ = silent.Close()
	default:
		_ = fresh.Close() // Another call has replaced it already.
	}
}

type service = executorv1.ExecutorServiceClient

// policy is how a call is retried.
type policy struct {
	// name is the call's name in messages.
	name              string
	timeout, maxPause time.Duration
}

// call retries one of the service's methods until it succeeds, its error is final, or ctx ends.
func call[Request, Response any](
	ctx context.Context, c *Client, p policy,
	method func(service, context.Context, *Request, ...grpc.CallOption) (*Response, error), request *Request,
) (*Response, error) {
	var logged string
	for pause := firstPause; ; pause = min(2*pause, p.maxPause) {
		conn := c.conn.Load()
		callCtx, cancel := context.WithTimeout(ctx, p.timeout)
		response, err := method(executorv1.NewExecutorServiceClient(conn), callCtx, request)
		cancel()
		switch {
		case err == nil:
			return response, nil
		case isFinal(err):
			return nil, fmt.Errorf("the collector refused the %s: %w", p.name, err)
		case status.Code(err) == codes.DeadlineExceeded:
			c.reconnect(conn)
		}
		if ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			c.log.Warn("waiting for the collector, and trying again", "call", p.name, "collector", c.config.Address, "reason", logged)
		}
		select {
		case <-time.After(pause - rand.N(pause/4+1)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func isFinal(err error) bool {
	code := status.Code(err)
	return code == codes.FailedPrecondition || code == codes.PermissionDenied || code == codes.NotFound
}
