package gateway

import (
	"maps"
	"slices"

	"google.golang.org/grpc"
)

// Patterns lists what the HTTP router serves.
func (g *Gateway) Patterns() []string { return slices.Sorted(maps.Keys(g.routes)) }

// Services lists what the gRPC server serves.
func (g *Gateway) Services() map[string]grpc.ServiceInfo { return g.api.GetServiceInfo() }

// Registrar lets a test add a service that the table of permissions does not know.
func (g *Gateway) Registrar() grpc.ServiceRegistrar { return g.api }
