// Package client owns the Go way to call a Landfall server. It gives the typed gRPC clients, and
// helpers that hide paging and carry on through a restart of the server.
//
// Until a server has been reached once, a call that finds none fails at once, so that a wrong
// address is quick to show. From then on the helpers try again for as long as [Client.Patience]
// and their context allow. Errors are gRPC statuses.
package client

import (
	"fmt"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// DefaultAddress is where a server listens unless told otherwise.
	DefaultAddress = "127.0.0.1:2746"
	// Latest, as a workflow's name, means the newest in the namespace.
	Latest = "@latest"
	// MaxMessageSize is the largest message that a client takes, in bytes.
	MaxMessageSize = 64 << 20

	connectTimeout = 5 * time.Second
	// pingAfter is longer than a server leaves a stream silent, so only a connection that was dropped silently is pinged.
	pingAfter = 45 * time.Second
)

// Client calls one server. It is safe for concurrent use; set its fields before the first call.
type Client struct {
	// These are the plain services, which neither page nor retry.
	Workflows  landfallv1.WorkflowServiceClient
	Logs       landfallv1.LogServiceClient
	Crons      landfallv1.CronServiceClient
	Semaphores landfallv1.SemaphoreServiceClient
	Doctor     landfallv1.DoctorServiceClient

	// Patience is how long a helper waits for a lost server to come back: 5 minutes by default.
	Patience time.Duration
	// OnOutage, if set, is called when a helper starts to wait for a lost server.
	OnOutage func(err error)

	conn    *grpc.ClientConn
	reached atomic.Bool
}

// Dial makes a client for the server at HOST:PORT. It connects at the first call, in plain text
// unless the options give other credentials.
func Dial(address string, options ...grpc.DialOption) (*Client, error) {
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = firstBackoff, maxBackoff
	defaults := []grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: connectTimeout}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter}),
		grpc.WithDisableServiceConfig(), // saves a DNS query that some resolvers let time out
	}
	conn, err := grpc.NewClient(address, append(defaults, options...)...)
	if err != nil {
		return nil, fmt.Errorf("server address %q: %w", address, err)
	}
	return New(conn), nil
}

// New makes a client on a connection of the caller's.
func New(conn *grpc.ClientConn) *Client {
	c := &Client{Patience: 5 * time.Minute, conn: conn}
	c.Workflows = landfallv1.NewWorkflowServiceClient(channel{c})
	c.Logs = landfallv1.NewLogServiceClient(channel{c})
	c.Crons = landfallv1.NewCronServiceClient(channel{c})
	c.Semaphores = landfallv1.NewSemaphoreServiceClient(channel{c})
	c.Doctor = landfallv1.NewDoctorServiceClient(channel{c})
	return c
}

// Close closes the connection, which ends the calls in progress.
func (c *Client) Close() error { return c.conn.Close() }
