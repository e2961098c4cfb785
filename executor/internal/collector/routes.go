package collector

import (
	"context"
	"net"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
)

// via, in a route, stands between an address and the DNS server that is to be asked for it.
const via = " via "

// target has gRPC try the routes in order, a moment apart, and keep the first that presents the
// collector's certificate. So an IP that is out of date does no harm, whoever has it now.
func (c Config) target() (string, []grpc.DialOption) {
	if _, _, err := net.SplitHostPort(c.Address); err != nil || strings.Contains(c.Address, "/") {
		return c.Address, nil
	}
	var state resolver.State
	for _, route := range c.routes() {
		state.Addresses = append(state.Addresses, resolver.Address{Addr: route})
	}
	routes := manual.NewBuilderWithScheme("collector")
	routes.InitialState(state)
	return routes.Scheme() + ":///" + c.Address, []grpc.DialOption{grpc.WithResolvers(routes), grpc.WithContextDialer(dialRoute)}
}

// routes lists the ways to reach the collector. The IPs come first, since they need no DNS lookup.
func (c Config) routes() []string {
	isComma := func(r rune) bool { return r == ',' }
	routes := append(strings.FieldsFunc(c.IPs, isComma), c.Address)
	for server := range strings.FieldsFuncSeq(c.NameServers, isComma) {
		routes = append(routes, c.Address+via+server)
	}
	return routes
}

// dialRoute looks a name up at each connection: gRPC's own resolver keeps an answer for 30 s.
func dialRoute(ctx context.Context, route string) (net.Conn, error) {
	var dialer net.Dialer
	address, server, named := strings.Cut(route, via)
	if named {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		// The dot keeps the node's search domains off the name.
		address = net.JoinHostPort(strings.TrimSuffix(host, ".")+".", port)
		dialer.Resolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, server)
		}}
	}
	return dialer.DialContext(ctx, "tcp", address)
}
