package cli

import (
	"fmt"
	"strings"
)

// explainProxy names what a proxy before the server did wrong, which gRPC tells only in words. It is empty for other errors.
func explainProxy(message, address string) string {
	const (
		httpStatus = "unexpected HTTP status code received from server: "
		passGRPC   = "Have it pass gRPC on over HTTP/2, as the chart's Ingress does: see docs/operate/ingress.md."
	)
	failedToConnect := strings.HasPrefix(message, "connection error:")
	switch {
	case failedToConnect && (strings.Contains(message, "no application protocol") || strings.Contains(message, "missing selected ALPN")):
		return fmt.Sprintf("%s does not speak HTTP/2, which this command needs. It may be a proxy or a load balancer.\n%s", address, passGRPC)
	case strings.HasPrefix(message, httpStatus+"505"):
		return fmt.Sprintf("the proxy at %s speaks HTTP/1 to Landfall, and this command needs HTTP/2.\n%s", address, passGRPC)
	case strings.HasPrefix(message, httpStatus+"413"):
		return fmt.Sprintf("the proxy at %s refuses a request of this size.\nRaise its limit, which in nginx is client_max_body_size.", address)
	}
	return ""
}
