package link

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
	// maxBreaks is how often a transfer may fail for other reasons than that the collector is away.
	maxBreaks = 10
	// A try that lasted longer than turnAway did reach the collector.
	turnAway = 2 * maxPause
	// stagePatience is how long an init container waits for the collector. No lease bounds it yet.
	stagePatience = 5 * time.Minute
)

// ErrUnreachable says that an init container has given up waiting.
var ErrUnreachable = errors.New("the collector cannot be reached; check its advertised address and any NetworkPolicy")

// Missing says that a key holds nothing.
type Missing string

func (m Missing) Error() string { return string(m) }

// Store is the collector's store, as far as one task may use it. A transfer that breaks starts over.
type Store struct {
	link *Link
	pass *executorv1.Pass
}

// Store is for the task's own executor.
func (s *Session) Store() Store { return Store{s.link, &executorv1.Pass{Session: s.proof}} }

// StoreBefore is for the init container, which comes before the claim.
func (l *Link) StoreBefore(claim *executorv1.ClaimRequest) Store {
	session := &executorv1.Session{AttemptId: claim.GetAttemptId(), Container: claim.GetContainer()}
	return Store{l, &executorv1.Pass{Session: session, Token: claim.GetToken()}}
}

// try is one try at a transfer, which ends unless moved is called now and then.
type try struct {
	executorv1.TransferServiceClient
	moved func()
}

// Stage returns what the init container has to do.
func (s Store) Stage(ctx context.Context) (work *executorv1.StageResponse, err error) {
	err = s.insist(ctx, func(ctx context.Context, t try) (err error) {
		work, err = t.Stage(ctx, &executorv1.StageRequest{Pass: s.pass})
		return err
	})
	return work, err
}

// FailStage ends the attempt.
func (s Store) FailStage(ctx context.Context, message string) error {
	return s.insist(ctx, func(ctx context.Context, t try) error {
		_, err := t.FailStage(ctx, &executorv1.FailStageRequest{Pass: s.pass, Message: message})
		return err
	})
}

// Get calls read once for each try.
func (s Store) Get(ctx context.Context, key string, read func(*filestream.Reader) error) error {
	return s.insist(ctx, func(ctx context.Context, t try) error {
		stream, err := t.Get(ctx, &executorv1.GetRequest{Pass: s.pass, Key: key})
		if err != nil {
			return err
		}
		return read(filestream.NewReader(func() (*landfallv1.ArtifactPiece, error) {
			t.moved()
			response, err := stream.Recv()
			return response.GetPiece(), err
		}))
	})
}

// Put calls write once for each try. If that fails, the file that it was at is not stored.
func (s Store) Put(ctx context.Context, key string, write func(filestream.Sender) error) error {
	return s.insist(ctx, func(ctx context.Context, t try) error {
		stream, err := t.Put(ctx)
		if err != nil {
			return err
		}
		send := func(request *executorv1.PutRequest) error {
			t.moved()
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
	err = s.insist(ctx, func(ctx context.Context, t try) error {
		response, err := t.List(ctx, &executorv1.ListRequest{Pass: s.pass, Key: key})
		keys = response.GetKeys()
		return err
	})
	return keys, err
}

// Remove deletes what is at and below key.
func (s Store) Remove(ctx context.Context, key string) error {
	return s.insist(ctx, func(ctx context.Context, t try) error {
		_, err := t.Remove(ctx, &executorv1.RemoveRequest{Pass: s.pass, Key: key})
		return err
	})
}

// statusError is trouble with the collector, as opposed to trouble with a local file.
type statusError interface {
	error
	GRPCStatus() *status.Status
}

func (s Store) insist(ctx context.Context, call func(context.Context, try) error) error {
	reached, breaks, said := time.Now(), 0, ""
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		began := time.Now()
		err := s.try(ctx, call)
		trouble, isStatus := errors.AsType[statusError](err)
		if !isStatus {
			return err
		}
		code, message := trouble.GRPCStatus().Code(), trouble.GRPCStatus().Message()
		if code != codes.Unavailable || time.Since(began) > turnAway {
			reached, breaks = time.Now(), breaks+1
		}
		switch {
		case code == codes.NotFound:
			return Missing(message)
		case isFinal(trouble), code == codes.InvalidArgument, breaks == maxBreaks:
			return errors.New(message)
		case s.pass.GetToken() != "" && time.Since(reached) > stagePatience:
			return fmt.Errorf("%w: %s", ErrUnreachable, message)
		case ctx.Err() == nil && message != said:
			said = message
			s.link.log.Warn("a transfer failed, and starts over", "collector", s.link.collector.Address, "reason", message)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s Store) try(ctx context.Context, call func(context.Context, try) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn := s.link.current()
	stalled := time.AfterFunc(stallTimeout, func() { s.link.replace(conn) })
	defer stalled.Stop()
	return call(ctx, try{executorv1.NewTransferServiceClient(conn), func() { stalled.Reset(stallTimeout) }})
}
