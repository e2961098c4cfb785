package collector

import (
	"context"
	"errors"
	"io"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifacts"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

// transferServer lets executors at the keys that their tasks name, and at no others.
type transferServer struct {
	executorv1.UnimplementedTransferServiceServer
	*Service
}

// admit returns what the holder of a pass has to move, or a status.
func (s transferServer) admit(ctx context.Context, pass *executorv1.Pass) (*executorv1.StageResponse, error) {
	session, tables := pass.GetSession(), s.db.Read(ctx)
	state, err := s.store.Attempt(tables, session.GetAttemptId())
	if errors.Is(err, store.ErrUnknown) {
		err = attempt.ErrOver // Here, NOT_FOUND is for keys.
	} else if err == nil {
		err = state.Admit(pass)
	}
	var task *executorv1.Task
	if err == nil {
		task, err = s.store.Task(tables, state.Id, session.GetContainer())
	}
	return reply(&executorv1.StageResponse{Artifacts: task.GetArtifacts(), SealKey: state.GetSealKey()}, err)
}

// right says whether a task may use a key in one way.
type right func(a *executorv1.Artifacts, key string) bool

func mayGet(a *executorv1.Artifacts, key string) bool { return names(a.GetInputs(), key) }

func mayPut(a *executorv1.Artifacts, key string) bool {
	return names(a.GetOutputs(), key) || names([]*executorv1.Transfer{a.GetLog()}, key)
}

func mayList(a *executorv1.Artifacts, key string) bool {
	return a != nil && a.ListKey != nil && a.GetListKey() == key
}

func mayRemove(a *executorv1.Artifacts, key string) bool {
	return slices.Contains(a.GetRemoveKeys(), key)
}

func names(transfers []*executorv1.Transfer, key string) bool {
	return key != "" && slices.ContainsFunc(transfers, func(t *executorv1.Transfer) bool { return t.GetKey() == key })
}

func (s transferServer) grant(ctx context.Context, pass *executorv1.Pass, key string, may right) (artifacts.Key, error) {
	work, err := s.admit(ctx, pass)
	if err != nil {
		return artifacts.Key{}, err
	}
	if !may(work.GetArtifacts(), key) {
		return artifacts.Key{}, status.Errorf(codes.PermissionDenied, "the task has no such use for the key %q", key)
	}
	granted, err := artifacts.ParseKey(work.GetArtifacts().GetNamespace(), key)
	return granted, storeStatus(err)
}

// claimed leaves out a pass's token, which only reads.
func claimed(pass *executorv1.Pass) *executorv1.Pass {
	return &executorv1.Pass{Session: pass.GetSession()}
}

func (s transferServer) Stage(ctx context.Context, req *executorv1.StageRequest) (*executorv1.StageResponse, error) {
	if shared, err := s.stageShared(ctx, req.GetPass()); shared != nil || err != nil {
		return shared, err
	}
	return s.admit(ctx, req.GetPass())
}

func (s transferServer) FailStage(ctx context.Context, req *executorv1.FailStageRequest) (*executorv1.FailStageResponse, error) {
	if _, err := s.admit(ctx, req.GetPass()); err != nil {
		return nil, err
	}
	return reply(&executorv1.FailStageResponse{}, s.write(ctx, func(c change) error {
		_, err := c.apply(req.GetPass().GetSession().GetAttemptId(), attempt.Cancel{Cause: landfallv1.Cause_CAUSE_INPUT, Message: req.GetMessage()})
		return err
	}))
}

func (s transferServer) Get(req *executorv1.GetRequest, stream executorv1.TransferService_GetServer) error {
	key, err := s.grant(stream.Context(), req.GetPass(), req.GetKey(), mayGet)
	if err != nil {
		return err
	}
	return storeStatus(s.artifacts.Get(stream.Context(), key, func(piece *landfallv1.ArtifactPiece) error {
		return stream.Send(&executorv1.GetResponse{Piece: piece})
	}))
}

func (s transferServer) Put(stream executorv1.TransferService_PutServer) error {
	ctx := stream.Context()
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	pass := claimed(first.GetPass())
	key, err := s.grant(ctx, pass, first.GetKey(), mayPut)
	if err != nil {
		return err
	}
	if s.db.Full() { // The executor waits, as it would have to with its report.
		return status.Error(codes.Unavailable, database.ErrFull.Error())
	}
	files := filestream.NewReader(func() (*landfallv1.ArtifactPiece, error) {
		req, err := stream.Recv()
		if errors.Is(err, io.EOF) || req.GetPiece().GetName() != "" {
			// A file is about to be kept. If the attempt has ended meanwhile, the key may be its successor's.
			if _, refusal := s.admit(ctx, pass); refusal != nil {
				return nil, refusal
			}
		}
		return req.GetPiece(), err
	})
	if err := s.artifacts.Put(ctx, key, files); err != nil {
		return storeStatus(err)
	}
	return stream.SendAndClose(&executorv1.PutResponse{})
}

func (s transferServer) List(ctx context.Context, req *executorv1.ListRequest) (*executorv1.ListResponse, error) {
	key, err := s.grant(ctx, claimed(req.GetPass()), req.GetKey(), mayList)
	if err != nil {
		return nil, err
	}
	keys, err := s.artifacts.List(ctx, key)
	return reply(&executorv1.ListResponse{Keys: keys}, storeStatus(err))
}

func (s transferServer) Remove(ctx context.Context, req *executorv1.RemoveRequest) (*executorv1.RemoveResponse, error) {
	key, err := s.grant(ctx, claimed(req.GetPass()), req.GetKey(), mayRemove)
	if err != nil {
		return nil, err
	}
	return reply(&executorv1.RemoveResponse{}, storeStatus(s.artifacts.Remove(ctx, key)))
}
