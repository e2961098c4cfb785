package store

import (
	"encoding/json"
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/attempt"
)

// Attempt reads an attempt, or returns ErrUnknown.
func (s *Store) Attempt(r database.Reader, id string) (attempt.State, error) {
	return s.load(r, id, "")
}

// LockAttempt is Attempt for a transaction that may change it.
func (s *Store) LockAttempt(tx *database.Tx, id string) (attempt.State, error) {
	return s.load(tx.Reader, id, s.ForUpdate())
}

func (s *Store) load(r database.Reader, id, lock string) (attempt.State, error) {
	state := attempt.State{Attempt: &recordv1.Attempt{}, Limits: s.Limits}
	err := r.Get(`SELECT record FROM collector_attempts WHERE id = $1`+lock, id).Scan(state.Attempt)
	return state, orUnknown(err)
}

// InsertAttempt stores a new attempt of a locked run. The request is nil if it was never opened.
func (s *Store) InsertAttempt(tx *database.Tx, state attempt.State, req *collectorv1.OpenAttemptRequest) error {
	labels, err := json.Marshal(req.GetPodLabels())
	if err != nil {
		return err
	}
	err = tx.Exec(`INSERT INTO collector_attempts (id, run_uid, pod_name, pod_labels, due_at, ended_at, lacks_room, record)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		state.Id, state.RunUid, req.GetPodName(), string(labels), nullTime(state.Due()), nullTime(endedAt(state)), state.LacksRoom(), state.Record())
	if err != nil {
		return err
	}
	for _, task := range req.GetTasks() {
		err := tx.Exec(`INSERT INTO collector_tasks (attempt_id, container, task) VALUES ($1, $2, $3)`, state.Id, task.GetContainer(), task)
		if err != nil {
			return err
		}
	}
	return nil
}

// CompleteTasks replaces an attempt's tasks by those that have a command. A task has none while its
// image's entry point is unknown.
func (s *Store) CompleteTasks(tx *database.Tx, attemptID string, tasks []*executorv1.Task) error {
	for _, task := range tasks {
		if len(task.GetCommand()) == 0 {
			continue
		}
		err := tx.Exec(`UPDATE collector_tasks SET task = $3 WHERE attempt_id = $1 AND container = $2`, attemptID, task.GetContainer(), task)
		if err != nil {
			return err
		}
	}
	return nil
}

// UpdateAttempt stores the next state of a locked attempt, with the leases that follow from it.
func (s *Store) UpdateAttempt(tx *database.Tx, before, after attempt.State, now time.Time) error {
	err := tx.Exec(`UPDATE collector_attempts SET due_at = $2, ended_at = $3, lacks_room = $4, record = $5 WHERE id = $1`,
		after.Id, nullTime(after.Due()), nullTime(endedAt(after)), after.LacksRoom(), after.Record())
	if err != nil {
		return err
	}
	if after.Ended() {
		if err := tx.Exec(`DELETE FROM collector_tasks WHERE attempt_id = $1`, after.Id); err != nil {
			return err
		}
	}
	if after.LacksRoom() && !before.LacksRoom() {
		tx.Notify(NoRoomTopic)
	}
	if after.HasSeveralMains() {
		tx.Notify(ContainersTopic(after.Id))
	}
	return updateLeases(tx, before, after, now)
}

// Task reads what a container of an open attempt has to do.
func (s *Store) Task(r database.Reader, attemptID, container string) (*executorv1.Task, error) {
	task := &executorv1.Task{}
	return task, r.Get(`SELECT task FROM collector_tasks WHERE attempt_id = $1 AND container = $2`, attemptID, container).Scan(task)
}

func endedAt(state attempt.State) time.Time {
	if !state.Ended() {
		return time.Time{}
	}
	return state.Ending.GetFinishedAt().AsTime()
}
