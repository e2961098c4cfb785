package artifactapi

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/artifacts"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/lifecycle"
	"github.com/landfall-workflows/landfall/services/collector/internal/rpcerror"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

// TransferServer implements [executorv1.TransferServiceServer]. An executor may use only the keys that its task names.
type TransferServer struct {
	executorv1.UnimplementedTransferServiceServer

	Store     *store.Store
	Writer    *lifecycle.Writer
	Artifacts *artifacts.Store
}

// admit checks the caller's credentials, and returns the artifacts of its task.
func (s *TransferServer) admit(ctx context.Context, pass *executorv1.Pass) (*executorv1.StageResponse, error) {
	session, tables := pass.GetSession(), s.Store.Read(ctx)
	state, err := s.Store.Attempt(tables, session.GetAttemptId())
	if errors.Is(err, store.ErrUnknown) {
		err = attempt.ErrEnded // Here, NOT_FOUND is for keys.
	} else if err == nil {
		err = state.Admit(pass)
	}
	if err != nil {
		return nil, rpcerror.From(err)
	}
	task, err := s.Store.Task(tables, state.Id, session.GetContainer())
	return &executorv1.StageResponse{Artifacts: task.GetArtifacts(), SealKey: state.GetSealKey()}, rpcerror.From(err)
}

// permission says whether a task may use a key in one way.
type permission func(a *executorv1.Artifacts, key string) bool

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

func (s *TransferServer) authorize(ctx context.Context, pass *executorv1.Pass, key string, may permission) (artifacts.Key, error) {
	work, err := s.admit(ctx, pass)
	if err != nil {
		return artifacts.Key{}, err
	}
	if !may(work.GetArtifacts(), key) {
		return artifacts.Key{}, status.Errorf(codes.PermissionDenied, "the task has no such use for the key %q", key)
	}
	parsed, err := artifacts.ParseKey(work.GetArtifacts().GetNamespace(), key)
	return parsed, storeStatus(err)
}

// withoutToken leaves out the token, which is good only for reading.
func withoutToken(pass *executorv1.Pass) *executorv1.Pass {
	return &executorv1.Pass{Session: pass.GetSession()}
}

func (s *TransferServer) Stage(ctx context.Context, req *executorv1.StageRequest) (*executorv1.StageResponse, error) {
	pod, err := s.Store.Pod(s.Store.Read(ctx), req.GetPass().GetSession().GetAttemptId())
	if errors.Is(err, store.ErrUnknown) || err == nil && !pod.HasToken(req.GetPass().GetToken()) {
		return s.admit(ctx, req.GetPass())
	}
	// The caller is the init container of a shared pod, whose attempt may have gone elsewhere by now.
	return &executorv1.StageResponse{SealKey: pod.SealKey}, rpcerror.From(err)
}

func (s *TransferServer) FailStage(ctx context.Context, req *executorv1.FailStageRequest) (*executorv1.FailStageResponse, error) {
	if _, err := s.admit(ctx, req.GetPass()); err != nil {
		return nil, err
	}
	err := s.Writer.Apply(ctx, req.GetPass().GetSession().GetAttemptId(), attempt.Cancel{Cause: landfallv1.Cause_CAUSE_INPUT, Message: req.GetMessage()})
	return &executorv1.FailStageResponse{}, rpcerror.From(err)
}

func (s *TransferServer) Get(req *executorv1.GetRequest, stream executorv1.TransferService_GetServer) error {
	key, err := s.authorize(stream.Context(), req.GetPass(), req.GetKey(), mayGet)
	if err != nil {
		return err
	}
	return storeStatus(s.Artifacts.Get(stream.Context(), key, func(piece *landfallv1.ArtifactPiece) error {
		return stream.Send(&executorv1.GetResponse{Piece: piece})
	}))
}

func (s *TransferServer) Put(stream executorv1.TransferService_PutServer) error {
	ctx := stream.Context()
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	pass := withoutToken(first.GetPass())
	key, err := s.authorize(ctx, pass, first.GetKey(), mayPut)
	if err != nil {
		return err
	}
	if s.Store.Full() { // The executor waits, as it would have to with its report.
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
	if err := s.Artifacts.Put(ctx, key, files); err != nil {
		return storeStatus(err)
	}
	return stream.SendAndClose(&executorv1.PutResponse{})
}

func (s *TransferServer) List(ctx context.Context, req *executorv1.ListRequest) (*executorv1.ListResponse, error) {
	key, err := s.authorize(ctx, withoutToken(req.GetPass()), req.GetKey(), mayList)
	if err != nil {
		return nil, err
	}
	keys, err := s.Artifacts.List(ctx, key)
	return &executorv1.ListResponse{Keys: keys}, storeStatus(err)
}

func (s *TransferServer) Remove(ctx context.Context, req *executorv1.RemoveRequest) (*executorv1.RemoveResponse, error) {
	key, err := s.authorize(ctx, withoutToken(req.GetPass()), req.GetKey(), mayRemove)
	if err != nil {
		return nil, err
	}
	_, err = s.Artifacts.Remove(ctx, key, time.Time{})
	return &executorv1.RemoveResponse{}, storeStatus(err)
}
