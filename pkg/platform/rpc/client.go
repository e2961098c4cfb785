package rpc

import (
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

// Dial makes a client of the servers at addresses, a comma-separated list of HOST:PORT in which a
// host may be a DNS name with many records. Calls fail at once while no server can be reached.
func Dial(addresses string, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	replicas, err := parseReplicas(addresses)
	if err != nil {
		return nil, err
	}
	return newClient(replicas.Scheme()+":///", append(options, grpc.WithResolvers(replicas)))
}

// DialPeer is [Dial] for calls between Landfall's own parts, which may start in any order: a call
// waits for a server for as long as its context lasts.
func DialPeer(addresses string, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	return Dial(addresses, append(options, grpc.WithDefaultCallOptions(grpc.WaitForReady(true)))...)
}

func newClient(target string, options []grpc.DialOption) (*grpc.ClientConn, error) {
	defaults := []grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessageSize), grpc.MaxCallSendMsgSize(MaxMessageSize)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter, Timeout: pingTimeout, PermitWithoutStream: true}),
		grpc.WithConnectParams(grpc.ConnectParams{
			// Jitter comes on top of MaxDelay, and the sum stays under a second.
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 800 * time.Millisecond},
			MinConnectTimeout: 5 * time.Second,
		}),
	}
	conn, err := grpc.NewClient(target, append(defaults, options...)...)
	if err != nil {
		return nil, fmt.Errorf("make a gRPC client: %w", err)
	}
	return conn, nil
}
