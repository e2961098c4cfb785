package collector

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	// stallTimeout is how long a transfer may move nothing.
	stallTimeout = 5 * time.Minute
	// maxFailures is how often a transfer may fail although the collector is reachable.
	maxFailures = 10
	// A try that lasted longer than connectTime has reached the collector.
	connectTime = 2 * maxPause
	// stageTimeout is how long an init container waits for the collector. No lease bounds it yet.
	stageTimeout = 5 * time.Minute
)

// ErrUnreachable says that an init container has given up waiting.
var ErrUnreachable = errors.New("the collector cannot be reached; check its advertised address and any NetworkPolicy")

// NotFoundError says that a key holds nothing.
type NotFoundError string

func (e NotFoundError) Error() string { return string(e) }

// Store is the collector's store, as far as one task may use it. A transfer that fails starts over.
type Store struct {
	client *Client
	pass   *executorv1.Pass
}

// Store is for the task's own executor.
func (s *Session) Store() Store { return Store{s.client, &executorv1.Pass{Session: s.credentials}} }

// StoreBeforeClaim is for the init container, which comes before the claim.
func (c *Client) StoreBeforeClaim(claim *executorv1.ClaimRequest) Store {
	session := &executorv1.Session{AttemptId: claim.GetAttemptId(), Container: claim.GetContainer()}
	return Store{c, &executorv1.Pass{Session: session, Token: claim.GetToken()}}
}

// transferClient is for one try at a transfer, which is cancelled unless progressed is called now and then.
type transferClient struct {
	executorv1.TransferServiceClient
	progressed func()
}

// Stage returns what the init container has to do.
func (s Store) Stage(ctx context.Context) (work *executorv1.StageResponse, err error) {
	err = s.retry(ctx, func(ctx context.Context, t transferClient) (err error) {
		work, err = t.Stage(ctx, &executorv1.StageRequest{Pass: s.pass})
		return err
	})
	return work, err
}

// FailStage ends the attempt.
func (s Store) FailStage(ctx context.Context, message string) error {
	return s.retry(ctx, func(ctx context.Context, t transferClient) error {
		_, err := t.FailStage(ctx, &executorv1.FailStageRequest{Pass: s.pass, Message: message})
		return err
	})
}

// Get calls read once for each try.
func (s Store) Get(ctx context.Context, key string, read func(*filestream.Reader) error) error {
	return s.retry(ctx, func(ctx context.Context, t transferClient) error {
		stream, err := t.Get(ctx, &executorv1.GetRequest{Pass: s.pass, Key: key})
		if err != nil {
			return err
		}
		return read(filestream.NewReader(func() (*landfallv1.ArtifactPiece, error) {
			t.progressed()
			response, err := stream.Recv()
			return response.GetPiece(), err
		}))
	})
}

// Put calls write once for each try. If that fails, the file that it was writing is not stored.
func (s Store) Put(ctx context.Context, key string, write func(filestream.Sender) error) error {
	return s.retry(ctx, func(ctx context.Context, t transferClient) error {
		stream, err := t.Put(ctx)
		if err != nil {
			return err
		}
		send := func(request *executorv1.PutRequest) error {
			t.progressed()
			err := stream.Send(request)
			if errors.Is(err, io.EOF) {
				_, err = stream.CloseAndRecv() // The collector has ended the call, and this is why.
			}
			return err
		}
		if err := send(&executorv1.PutRequest{Pass: s.pass, Key: key}); err != nil {
			return err
		}
		if err := write(func(piece *landfallv1.ArtifactPiece) error { return send(&executorv1.PutRequest{Piece: piece}) }); err != nil {
			return err
		}
		_, err = stream.CloseAndRecv()
		return err
	})
}

// List returns the keys at and below key.
func (s Store) List(ctx context.Context, key string) (keys []string, err error) {
	err = s.retry(ctx, func(ctx context.Context, t transferClient) error {
		response, err := t.List(ctx, &executorv1.ListRequest{Pass: s.pass, Key: key})
		keys = response.GetKeys()
		return err
	})
	return keys, err
}

// Remove deletes what is at and below key.
func (s Store) Remove(ctx context.Context, key string) error {
	return s.retry(ctx, func(ctx context.Context, t transferClient) error {
		_, err := t.Remove(ctx, &executorv1.RemoveRequest{Pass: s.pass, Key: key})
		return err
	})
}

// statusError is an error from the collector, as opposed to one from a local file.
type statusError interface {
	error
	GRPCStatus() *status.Status
}

func (s Store) retry(ctx context.Context, call func(context.Context, transferClient) error) error {
	reached, failures, logged := time.Now(), 0, ""
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		began := time.Now()
		err := s.callOnce(ctx, call)
		rpcErr, isStatus := errors.AsType[statusError](err)
		if !isStatus {
			return err
		}
		code, message := rpcErr.GRPCStatus().Code(), rpcErr.GRPCStatus().Message()
		if code != codes.Unavailable || time.Since(began) > connectTime {
			reached, failures = time.Now(), failures+1
		}
		switch {
		case code == codes.NotFound:
			return NotFoundError(message)
		case isFinal(rpcErr), code == codes.InvalidArgument, failures == maxFailures:
			return errors.New(message)
		case s.pass.GetToken() != "" && time.Since(reached) > stageTimeout:
			return fmt.Errorf("%w: %s", ErrUnreachable, message)
		case ctx.Err() == nil && message != logged:
			logged = message
			s.client.log.Warn("a transfer failed, and starts over", "collector", s.client.config.Address, "reason", message)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s Store) callOnce(ctx context.Context, call func(context.Context, transferClient) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn := s.client.conn.Load()
	stalled := time.AfterFunc(stallTimeout, func() { s.client.reconnect(conn) })
	defer stalled.Stop()
	return call(ctx, transferClient{executorv1.NewTransferServiceClient(conn), func() { stalled.Reset(stallTimeout) }})
}
