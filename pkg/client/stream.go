package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// steadyStream is how long a silent stream must last to show that the server was back.
const steadyStream = 10 * time.Second

// resume yields the messages of a stream, and opens it again whenever the server is lost, or the
// token has run out on the way and may have been renewed.
// The caller makes sure that open starts after the last message yielded.
func resume[Message any](ctx context.Context, c *Client,
	open func(context.Context) (grpc.ServerStreamingClient[Message], error),
) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var o outage
		for {
			stream, err := open(ctx)
			served := false
			if err == nil {
				served, err = drain(stream, yield)
			}
			if err == nil {
				return
			}
			if served {
				o = outage{}
			}
			if served && status.Code(err) == codes.Unauthenticated {
				continue
			}
			if err := c.awaitRetry(ctx, &o, err); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// drain gives no error when the stream is complete, or its reader wants no more.
func drain[Message any](stream grpc.ServerStreamingClient[Message], yield func(*Message, error) bool) (served bool, err error) {
	opened := time.Now()
	for ; ; served = true {
		message, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return true, nil
		case err != nil:
			return served || time.Since(opened) > steadyStream, err
		case !yield(message, nil):
			return true, nil
		}
	}
}
