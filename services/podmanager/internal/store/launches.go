package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
)

// ErrNoLaunch says that no order for the attempt has come, or that its run has been deleted.
var ErrNoLaunch = errors.New("no such launch")

// Launch is what has been ordered, and done, for one attempt.
type Launch struct {
	// Ref has no name and no UID until a pod is recorded.
	podruntime.Ref
	RunUID string
	Token  string
	// Order is nil once no pod is to be made.
	Order *podmanagerv1.Launch
	// Stop is nil unless the collector has yet to hear of one.
	Stop *podmanagerv1.Stop
	// Renamed says that the pod's first name was taken.
	Renamed    bool
	ReleasedAt time.Time
	Abandoned  bool
	// Deletion is nil if a finished pod is to be kept. Its delay counts from DeletionAt.
	Deletion   *podmanagerv1.PodDeletion
	DeletionAt time.Time
	// Shared says that its pod may serve other attempts, and that the collector has yet to give it up.
	Shared bool
	// Once it has, Unused says that the pod ran no attempt, and LastAttemptID that another's was its last.
	Unused        bool
	LastAttemptID string
	// Pending says that some of its work is unfinished.
	Pending bool
	// Failures counts the tries at its work that have failed in a row.
	Failures int
	version  int64
}

// Released reports whether the orchestrator has said that the attempt is over.
func (l Launch) Released() bool { return !l.ReleasedAt.IsZero() }

const selectLaunches = `
	SELECT attempt_id, run_uid, namespace, token, launch, stop, renamed, pod_name, pod_uid, released_at,
	       abandoned, deletion, deletion_at, shared, unused, last_attempt_id, due_at IS NOT NULL, failures, version
	FROM podmanager_launches `

func scanLaunch(row database.Row) (l Launch, err error) {
	var order, stop []byte
	var releasedAt, deletionAt sql.NullInt64
	deletion := new(podmanagerv1.PodDeletion)
	err = row.Scan(&l.AttemptID, &l.RunUID, &l.Namespace, &l.Token, &order, &stop, &l.Renamed, &l.Name, &l.UID, &releasedAt,
		&l.Abandoned, deletion, &deletionAt, &l.Shared, &l.Unused, &l.LastAttemptID, &l.Pending, &l.Failures, &l.version)
	if releasedAt.Valid {
		l.ReleasedAt = time.UnixMicro(releasedAt.Int64)
	}
	if deletionAt.Valid {
		l.Deletion, l.DeletionAt = deletion, time.UnixMicro(deletionAt.Int64)
	}
	if len(order) > 0 {
		l.Order = new(podmanagerv1.Launch)
		err = errors.Join(err, proto.Unmarshal(order, l.Order))
	}
	if len(stop) > 0 {
		l.Stop = new(podmanagerv1.Stop)
		err = errors.Join(err, proto.Unmarshal(stop, l.Stop))
	}
	return l, err
}

// Launch returns an attempt's launch, or ErrNoLaunch.
func (s *Store) Launch(ctx context.Context, attemptID string) (Launch, error) {
	return getLaunch(s.db.Read(ctx), attemptID)
}

func getLaunch(reader database.Reader, attemptID string) (Launch, error) {
	launch, err := scanLaunch(reader.Get(selectLaunches+`WHERE attempt_id = $1`, attemptID))
	if errors.Is(err, database.ErrNoRows) {
		return Launch{}, ErrNoLaunch
	}
	return launch, err
}

// OpenPods returns the recorded pods of the attempts that have not been released, and those that are shared.
func (s *Store) OpenPods(ctx context.Context) ([]podruntime.Ref, error) {
	return database.All(s.db.Read(ctx), func(row database.Row) (ref podruntime.Ref, err error) {
		err = row.Scan(&ref.AttemptID, &ref.Namespace, &ref.Name, &ref.UID)
		return ref, err
	}, `SELECT attempt_id, namespace, pod_name, pod_uid FROM podmanager_launches WHERE (released_at IS NULL OR shared) AND pod_uid <> ''`)
}

// RecordPod makes a pod its attempt's, unless that has one, and returns the launch as it then is.
// If an order has overtaken the pod's creation, or the pod is shared, the launch has work to do again, at due.
func (s *Store) RecordPod(ctx context.Context, pod podruntime.Ref, due time.Time) (launch Launch, err error) {
	err = s.db.Write(ctx, func(tx *database.Tx) error {
		err := tx.Exec(`
			UPDATE podmanager_launches
			SET pod_name = $3, pod_uid = $4, launch = NULL, failures = 0, version = version + 1,
			    due_at = CASE WHEN stop IS NOT NULL OR released_at IS NOT NULL OR shared OR unused THEN CAST($5 AS BIGINT) END
			WHERE attempt_id = $1 AND namespace = $2 AND pod_uid = ''`,
			pod.AttemptID, pod.Namespace, pod.Name, pod.UID, due.UnixMicro())
		if err != nil {
			return err
		}
		launch, err = getLaunch(tx.Reader, pod.AttemptID)
		return err
	})
	return launch, err
}

// Rename commits every replica to the pod's second name, even if the first becomes free.
func (s *Store) Rename(ctx context.Context, attemptID string) error {
	return s.exec(ctx, `UPDATE podmanager_launches SET renamed = TRUE WHERE attempt_id = $1`, attemptID)
}

// Finish notes that the launch's work is done, unless it has been given more since it was read.
func (s *Store) Finish(ctx context.Context, launch Launch) error {
	return s.exec(ctx, `
		UPDATE podmanager_launches SET launch = NULL, stop = NULL, failures = 0, due_at = NULL
		WHERE attempt_id = $1 AND version = $2 AND due_at IS NOT NULL`, launch.AttemptID, launch.version)
}

// Postpone stores the launch's count of failures, and postpones its work unless it has been given
// more since it was read.
func (s *Store) Postpone(ctx context.Context, launch Launch, due time.Time) error {
	return s.exec(ctx, `
		UPDATE podmanager_launches SET failures = $3, due_at = $4
		WHERE attempt_id = $1 AND version = $2 AND due_at IS NOT NULL`,
		launch.AttemptID, launch.version, launch.Failures, due.UnixMicro())
}
