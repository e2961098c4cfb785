package orchestrator

import (
	"context"
	"errors"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/locks"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// These bound an answer about a wide loop, or a large semaphore.
const (
	mostAwaitedLocks = 10
	mostLockUsers    = 5
)

type lockServer struct {
	orchestratorv1.UnimplementedLockServiceServer
	*Service
}

// ListAwaitedLocks implements landfall.orchestrator.v1.LockService.
func (s *lockServer) ListAwaitedLocks(ctx context.Context, request *orchestratorv1.ListAwaitedLocksRequest) (*orchestratorv1.ListAwaitedLocksResponse, error) {
	reader, response := s.db.Read(ctx), &orchestratorv1.ListAwaitedLocksResponse{}
	awaited, err := store.LocksAwaitedBy(reader, request.RunUid, mostAwaitedLocks)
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
	queues := store.ReadQueues(reader)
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
	for _, ticket := range tickets[:min(len(tickets), mostLockUsers)] {
		if user, err := store.LockUser(reader, ticket); err == nil {
			users = append(users, user)
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return users, nil
}
