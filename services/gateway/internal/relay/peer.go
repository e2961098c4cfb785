package relay

import (
	"context"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
)

// connectTimeout is how long a call waits for a service that is down. It hides a restart from users,
// without leaving one who set no deadline hanging.
const connectTimeout = 10 * time.Second

// Peer is a connection to another service, on which a call waits at most connectTimeout for that to be up.
type Peer struct {
	Name string
	Conn *grpc.ClientConn
}

func (p Peer) Invoke(ctx context.Context, method string, request, response any, options ...grpc.CallOption) error {
	if err := p.awaitReady(ctx); err != nil {
		return p.annotate(err)
	}
	return p.annotate(p.Conn.Invoke(ctx, method, request, response, append(options, grpc.WaitForReady(false))...))
}

func (p Peer) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	if err := p.awaitReady(ctx); err != nil {
		return nil, p.annotate(err)
	}
	stream, err := p.Conn.NewStream(ctx, desc, method, append(options, grpc.WaitForReady(false))...)
	if err != nil {
		return nil, p.annotate(err)
	}
	return peerStream{stream, p}, nil
}

type peerStream struct {
	grpc.ClientStream

	peer Peer
}

func (s peerStream) RecvMsg(message any) error {
	return s.peer.annotate(s.ClientStream.RecvMsg(message))
}

// annotate names the service in an Unavailable error, so that a client can tell it from a gateway that is down.
func (p Peer) annotate(err error) error {
	if status.Code(err) != codes.Unavailable {
		return err
	}
	return apierror.WithDetail(status.Convert(err), &errdetails.ResourceInfo{ResourceType: "service", ResourceName: p.Name})
}

func (p Peer) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	for state := p.Conn.GetState(); state != connectivity.Ready; state = p.Conn.GetState() {
		p.Conn.Connect()
		if !p.Conn.WaitForStateChange(ctx, state) {
			return status.Errorf(codes.Unavailable, "the gateway cannot reach the %s: check that it is running, and has the same certificates", p.Name)
		}
	}
	return nil
}
