package lifecycle

import (
	"errors"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
	"github.com/landfall-workflows/landfall/services/collector/internal/logs"
	"github.com/landfall-workflows/landfall/services/collector/internal/store"
)

// piecesCompared is more than an executor's last chunk is cut into.
const piecesCompared = 100

// AppendLogs stores the chunks that an executor has sent.
func (tx Tx) AppendLogs(session *executorv1.Session, chunks []*executorv1.LogChunk) error {
	state, err := tx.store.Attempt(tx.Reader, session.GetAttemptId())
	if err != nil {
		return err
	}
	if err := state.Authenticate(session); err != nil {
		return err
	}
	run, err := tx.store.LockRun(tx.Tx, state.RunUid, tx.Now)
	if err != nil {
		return err
	}
	return tx.store.AppendLogs(tx.Tx, run, state.Id, session.GetContainer(), chunks, tx.Now)
}

// AppendUnsentLogs completes the logs of containers that died with their executors. It comes before the
// observation of their deaths, in its transaction, so a repeat adds nothing.
func (tx Tx) AppendUnsentLogs(req *collectorv1.ObservePodRequest) error {
	if len(req.GetOutputs()) == 0 {
		return nil
	}
	id, podID := req.GetAttemptId(), ""
	if req.GetShared() {
		if pod, err := tx.store.Pod(tx.Reader, id); err == nil {
			id, podID = pod.AttemptId, pod.Id
		} else if !errors.Is(err, store.ErrUnknown) {
			return err
		}
	}
	state, err := tx.store.Attempt(tx.Reader, id)
	if err != nil {
		return store.IgnoreUnknown(err)
	}
	run, err := tx.store.LockRun(tx.Tx, state.RunUid, tx.Now)
	if err != nil {
		return store.IgnoreUnknown(err)
	}
	if state, err = tx.store.Attempt(tx.Reader, id); err != nil || state.SharedPodId != podID { // Again, under the run's lock.
		return err
	}
	for _, output := range req.GetOutputs() {
		since, live := state.OutputSince(output.GetContainer())
		if !live {
			continue
		}
		stored, err := tx.store.LastPieces(tx.Reader, id, output.GetContainer(), piecesCompared)
		if err != nil {
			return err
		}
		if err := tx.store.AppendLogs(tx.Tx, run, id, output.GetContainer(), logs.Unsent(stored, output, since), tx.Now); err != nil {
			return err
		}
	}
	return nil
}

// unarchivedTasks returns the archiveLogs settings of each task whose executor was lost. Nothing is
// archived for a workflow that may be being deleted.
func (tx Tx) unarchivedTasks(state attempt.State) (tasks []*executorv1.Task, err error) {
	if !state.Ended() || state.Ending.GetCause() == landfallv1.Cause_CAUSE_CANCELLED {
		return nil, nil
	}
	for _, container := range state.Unreported() {
		task, err := tx.store.Task(tx.Reader, state.Id, container)
		if err != nil {
			return nil, err
		}
		if work := task.GetArtifacts(); work.GetLog() != nil {
			tasks = append(tasks, &executorv1.Task{Container: container, Artifacts: &executorv1.Artifacts{Namespace: work.Namespace, Log: work.Log}})
		}
	}
	return tasks, nil
}
