package client

import (
	"context"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
)

const (
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 2 * time.Second
)

// channel is the client's connection. It lifts the limit on messages, and notes that a server was reached.
type channel struct{ client *Client }

func (c channel) Invoke(ctx context.Context, method string, request, response any, options ...grpc.CallOption) error {
	var server peer.Peer
	own := []grpc.CallOption{grpc.MaxCallRecvMsgSize(MaxMessageSize), grpc.Peer(&server)}
	err := c.client.conn.Invoke(ctx, method, request, response, append(own, options...)...)
	if server.Addr != nil {
		c.client.reached.Store(true)
	}
	return err
}

func (c channel) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	own := []grpc.CallOption{grpc.MaxCallRecvMsgSize(MaxMessageSize)}
	stream, err := c.client.conn.NewStream(ctx, desc, method, append(own, options...)...)
	if err == nil {
		c.client.reached.Store(true)
	}
	return stream, err
}

// Answered reports whether an Unavailable error is the server's own answer, about a service behind
// it. The server gives those a detail, which the error of a failed connection never has.
func Answered(err error) bool { return len(status.Convert(err).Details()) > 0 }

// outage paces the tries of one call while the server is away. Its zero value is no outage.
type outage struct {
	since time.Time
	pause time.Duration
}

// awaitRetry pauses and returns nil if the call that failed with err should be made again.
func (c *Client) awaitRetry(ctx context.Context, o *outage, err error) error {
	if ctx.Err() != nil || !c.lostServer(err) && !rateLimited(err) {
		return err
	}
	if o.since.IsZero() {
		*o = outage{since: time.Now(), pause: firstBackoff}
		if c.OnOutage != nil {
			c.OnOutage(err)
		}
	}
	if time.Since(o.since) >= c.Patience {
		return err
	}
	o.pause = min(2*o.pause, maxBackoff)
	select {
	case <-time.After(o.pause/2 + rand.N(o.pause/2)):
		return nil
	case <-ctx.Done():
		return status.FromContextError(ctx.Err()).Err()
	}
}

// rateLimited reports whether the server has asked for the call to be made again later.
func rateLimited(err error) bool {
	return slices.ContainsFunc(status.Convert(err).Details(), func(detail any) bool {
		_, ok := detail.(*errdetails.RetryInfo)
		return ok
	})
}

func (c *Client) lostServer(err error) bool {
	if !c.reached.Load() || c.conn.GetState() == connectivity.Shutdown {
		return false
	}
	// A server that shuts down cancels the calls that it is serving.
	return status.Code(err) == codes.Unavailable || status.Code(err) == codes.Canceled || endedByProxy(err)
}

// endedByProxy reports whether a proxy ended the call, as it does when it loses the server or times out.
// gRPC gives that the code of a server's own fault, and tells them apart only in the message.
func endedByProxy(err error) bool {
	message := status.Convert(err).Message()
	return status.Code(err) == codes.Internal && (strings.HasPrefix(message, "stream terminated by RST_STREAM") ||
		message == "server closed the stream without sending trailers" || message == io.ErrUnexpectedEOF.Error())
}

// Repeat makes a call of one of the plain services, and tries it again as the helpers do. The call must be safe to repeat.
func Repeat[Request, Response any](ctx context.Context, c *Client,
	method func(context.Context, *Request, ...grpc.CallOption) (*Response, error), request *Request,
) (*Response, error) {
	return call(ctx, c, method, request)
}

// call makes a unary call that is safe to repeat.
func call[Request, Response any](ctx context.Context, c *Client,
	method func(context.Context, *Request, ...grpc.CallOption) (*Response, error), request *Request,
) (*Response, error) {
	var o outage
	for {
		response, err := method(ctx, request)
		if err == nil {
			return response, nil
		}
		if err := c.awaitRetry(ctx, &o, err); err != nil {
			return nil, err
		}
	}
}
