package rpc

import (
	"context"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
)

const pipeBufferSize = 256 << 10

// Pipe is a listener in memory, for a server whose clients are in the same process.
type Pipe struct {
	net.Listener
	dial func(context.Context) (net.Conn, error)
}

// NewPipe makes a pipe that nothing serves yet.
func NewPipe() *Pipe {
	listener := bufconn.Listen(pipeBufferSize)
	return &Pipe{Listener: listener, dial: listener.DialContext}
}

// Dial makes a client whose calls wait for the pipe to be served, as those of [DialPeer] do.
func (p *Pipe) Dial() (*grpc.ClientConn, error) {
	return newClient("passthrough:///localhost", []grpc.DialOption{
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return p.dial(ctx) }),
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true)),
	})
}
