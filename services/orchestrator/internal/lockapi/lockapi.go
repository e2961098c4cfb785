// Package lockapi serves landfall.v1.SemaphoreService, by which users set the limits that are kept in
// the database, and LockService, which tells the gateway what a workflow waits for.
package lockapi

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/lockmanager"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// These bound a response about a wide loop, or a large semaphore.
const (
	maxAwaitedLocks = 10
	maxLockUsers    = 5
)

// Server implements SemaphoreService and LockService.
type Server struct {
	landfallv1.UnimplementedSemaphoreServiceServer
	orchestratorv1.UnimplementedLockServiceServer

	DB    *database.DB
	Locks *lockmanager.Manager
}

// semaphoreRef is any request that names one semaphore.
type semaphoreRef interface {
	GetNamespace() string
	GetKey() string
}

// SetSemaphore implements landfall.v1.SemaphoreService.
func (s *Server) SetSemaphore(ctx context.Context, request *landfallv1.SetSemaphoreRequest) (*landfallv1.SetSemaphoreResponse, error) {
	name, err := lockName(request)
	if err != nil {
		return nil, err
	}
	if request.Limit < 0 {
		return nil, status.Error(codes.InvalidArgument, "limit: it may not be negative")
	}
	if err := s.Locks.SetLimit(ctx, name, request.Limit); err != nil {
		return nil, apierror.StoreFailure(err)
	}
	got, err := s.GetSemaphore(ctx, &landfallv1.GetSemaphoreRequest{Namespace: request.Namespace, Key: request.Key})
	return &landfallv1.SetSemaphoreResponse{Semaphore: got.GetSemaphore()}, err
}

// GetSemaphore implements landfall.v1.SemaphoreService.
func (s *Server) GetSemaphore(ctx context.Context, request *landfallv1.GetSemaphoreRequest) (*landfallv1.GetSemaphoreResponse, error) {
	name, err := lockName(request)
	if err != nil {
		return nil, err
	}
	semaphore, err := store.Semaphore(s.DB.Read(ctx), name)
	semaphore.Namespace, semaphore.Key = request.Namespace, request.Key
	return &landfallv1.GetSemaphoreResponse{Semaphore: semaphore}, semaphoreStatus(err, request)
}

// DeleteSemaphore implements landfall.v1.SemaphoreService.
func (s *Server) DeleteSemaphore(ctx context.Context, request *landfallv1.DeleteSemaphoreRequest) (*landfallv1.DeleteSemaphoreResponse, error) {
	name, err := lockName(request)
	if err != nil {
		return nil, err
	}
	return &landfallv1.DeleteSemaphoreResponse{}, semaphoreStatus(s.Locks.DeleteLimit(ctx, name), request)
}

func lockName(ref semaphoreRef) (string, error) {
	if err := apierror.CheckNamespace(ref.GetNamespace()); err != nil {
		return "", err
	}
	if ref.GetKey() == "" {
		return "", status.Error(codes.InvalidArgument, "key: it is required")
	}
	name := locks.Database(ref.GetNamespace(), ref.GetKey())
	if err := locks.CheckName(name); err != nil {
		return "", status.Errorf(codes.InvalidArgument, "key: %v", err)
	}
	return name, nil
}

func semaphoreStatus(err error, ref semaphoreRef) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return status.Errorf(codes.NotFound, "semaphore %q not found in namespace %q", ref.GetKey(), ref.GetNamespace())
	case errors.Is(err, lockmanager.ErrInUse):
		return status.Errorf(codes.FailedPrecondition, "semaphore %q is held or waited for", ref.GetKey())
	default:
		return apierror.StoreFailure(err)
	}
}

// ListAwaitedLocks implements landfall.orchestrator.v1.LockService.
func (s *Server) ListAwaitedLocks(ctx context.Context, request *orchestratorv1.ListAwaitedLocksRequest) (*orchestratorv1.ListAwaitedLocksResponse, error) {
	reader, response := s.DB.Read(ctx), &orchestratorv1.ListAwaitedLocksResponse{}
	awaited, err := store.LocksAwaitedBy(reader, request.RunUid, maxAwaitedLocks)
	if err != nil {
		return nil, apierror.StoreFailure(err)
	}
	for _, lock := range awaited {
		described, err := describeLock(reader, lock, request.RunUid)
		if err != nil {
			return nil, apierror.StoreFailure(err)
		}
		// A limit on parallel workflows is on the ticket even while it has room.
		if !locks.IsQuota(lock.Name) || lock.Holders >= lock.Limit {
			response.Locks = append(response.Locks, described)
		}
	}
	return response, nil
}

func describeLock(reader database.Reader, lock store.Lock, waiterUID string) (*landfallv1.AwaitedLock, error) {
	queues := store.Queues{Reader: reader}
	described := &landfallv1.AwaitedLock{Description: locks.Describe(lock.Name), Limit: lock.Limit, HolderCount: lock.Holders}
	holding, err := queues.Holding(lock.Name)
	if err != nil {
		return nil, err
	}
	if described.Holders, err = lockUsers(reader, holding); err != nil {
		return nil, err
	}
	ahead, err := locks.KeptFor(queues, lock.Name, waiterUID)
	if err == nil {
		described.KeptFor, err = lockUsers(reader, ahead)
	}
	return described, err
}

func lockUsers(reader database.Reader, tickets []locks.Ticket) (users []*landfallv1.LockUser, err error) {
	for _, ticket := range tickets[:min(len(tickets), maxLockUsers)] {
		if user, err := store.LockUser(reader, ticket); err == nil {
			users = append(users, user)
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return users, nil
}
