package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/client"
)

// ExitCode is the error of a command that passes on another program's failure, and has nothing to add.
type ExitCode int

func (c ExitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// statusError is an error from a gRPC call.
type statusError interface {
	error
	GRPCStatus() *status.Status
}

// Explain formats an error for the user: without gRPC's wrapping, and with advice if the connection is at fault.
func (g *Globals) Explain(err error) string {
	// Each error of a plain join gets a line of its own.
	var joined interface{ Unwrap() []error }
	if errors.As(err, &joined) && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		var texts []string
		for _, err := range joined.Unwrap() {
			texts = append(texts, g.Explain(err))
		}
		return strings.Join(texts, "\n")
	}
	text := "Error: " + err.Error()
	call, ok := errors.AsType[statusError](err)
	if !ok {
		return text
	}
	message := call.GRPCStatus().Message()
	if advice := cmp.Or(explainProxy(message, g.address()), explainAccess(call.GRPCStatus(), g.address())); advice != "" {
		message = advice
	} else if call.GRPCStatus().Code() == codes.Unavailable && !g.Local && !client.Answered(call) {
		message = fmt.Sprintf("no Landfall server answers at %s: %s\n"+
			"Start one with 'landfall server', or name another with --server or LANDFALL_SERVER. For TLS on loopback, add --secure.", g.address(), rootCause(message))
	}
	return strings.Replace(text, call.Error(), message, 1)
}

// rootCause cuts gRPC's message about a failed connection down to its last clause.
func rootCause(message string) string {
	if !strings.HasPrefix(message, "connection error:") {
		return message
	}
	return strings.Trim(message[strings.LastIndex(message, ":")+1:], ` "`)
}

// explainAccess says what to do about a call that failed for its token or its TLS. It is empty for others.
func explainAccess(failure *status.Status, address string) string {
	_, handshake, tlsFailed := strings.Cut(failure.Message(), "authentication handshake failed: ")
	switch {
	case failure.Code() == codes.Unauthenticated:
		return failure.Message() + "\nGive a token with LANDFALL_TOKEN or --token-file."
	case failure.Code() == codes.Unavailable && tlsFailed:
		return fmt.Sprintf("no TLS connection to %s: %s\nSee --ca-file, --tls-server-name and --secure.", address, strings.TrimSuffix(handshake, `"`))
	}
	return ""
}

// explainProxy names what a proxy in front of the server did wrong, which gRPC reports only in the message. It is empty for other errors.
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

func (s Session) describeOutage(err error) string {
	trouble := "is not answering"
	if client.Answered(err) {
		trouble = fmt.Sprintf("answers %q", status.Convert(err).Message())
	}
	return fmt.Sprintf("The server at %s %s; trying again for up to %s.", render.Clean(s.address()), trouble, s.Client.Patience)
}
