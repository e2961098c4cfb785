package rpc

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/resolver"
)

const (
	lookupInterval    = 10 * time.Second
	minLookupInterval = time.Second
	lookupTimeout     = 10 * time.Second
)

// replicas resolves a list of addresses for gRPC. Its own DNS resolver takes one name, misses a new
// replica until a connection fails, and backs off for up to two minutes while a name has no records.
type replicas []hostPort

type hostPort struct{ host, port string }

func parseReplicas(addresses string) (replicas, error) {
	var list replicas
	for address := range strings.SplitSeq(addresses, ",") {
		host, port, err := net.SplitHostPort(strings.TrimSpace(address))
		number, portErr := strconv.ParseUint(port, 10, 16)
		if err != nil || portErr != nil || number == 0 {
			return nil, fmt.Errorf("%q is not an address of the form HOST:PORT", address)
		}
		if host == "" {
			host = "localhost"
		}
		list = append(list, hostPort{host, port})
	}
	return list, nil
}

func (replicas) Scheme() string { return "landfall" }

func (r replicas) OverrideAuthority(resolver.Target) string {
	return net.JoinHostPort(r[0].host, r[0].port)
}

func (r replicas) Build(_ resolver.Target, conn resolver.ClientConn, _ resolver.BuildOptions) (resolver.Resolver, error) {
	ctx, cancel := context.WithCancel(context.Background())
	w := &replicaWatch{cancel: cancel, resolveNow: make(chan struct{}, 1)}
	go func() {
		for ctx.Err() == nil {
			if err := r.publish(ctx, conn); err != nil {
				conn.ReportError(err)
				w.ResolveNow(resolver.ResolveNowOptions{})
			}
			w.pause(ctx)
		}
	}()
	return w, nil
}

// publish gives gRPC the addresses that can be found. It fails only if there are none.
func (r replicas) publish(ctx context.Context, conn resolver.ClientConn) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	var state resolver.State
	var failures []error
	for _, replica := range r {
		ips, err := net.DefaultResolver.LookupHost(ctx, replica.host)
		failures = append(failures, err)
		for _, ip := range ips {
			state.Endpoints = append(state.Endpoints, resolver.Endpoint{Addresses: []resolver.Address{{
				Addr:       net.JoinHostPort(ip, replica.port),
				ServerName: net.JoinHostPort(replica.host, replica.port),
			}}})
		}
	}
	if len(state.Endpoints) == 0 {
		return errors.Join(failures...)
	}
	return conn.UpdateState(state)
}

// replicaWatch paces the look-ups of one client.
type replicaWatch struct {
	cancel     context.CancelFunc
	resolveNow chan struct{}
}

func (w *replicaWatch) pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(minLookupInterval):
	}
	select {
	case <-ctx.Done():
	case <-w.resolveNow:
	case <-time.After(lookupInterval - minLookupInterval):
	}
}

func (w *replicaWatch) ResolveNow(resolver.ResolveNowOptions) {
	select {
	case w.resolveNow <- struct{}{}:
	default:
	}
}

func (w *replicaWatch) Close() { w.cancel() }
