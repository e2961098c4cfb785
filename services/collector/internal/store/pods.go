package store

import (
	"time"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	recordv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/record/v1"
	"github.com/landfall-workflows/landfall/services/collector/internal/pool"
)

// NoRoomTopic is notified when an attempt finds no room.
const NoRoomTopic = "collector/crowd"

// PodTopic is notified when a shared pod's executor has an attempt to claim, or is to leave.
func PodTopic(podID string) string { return "collector/pods/" + podID }

// Pod reads a shared pod, or returns ErrUnknown. Whoever is to change it must have locked its run first.
func (s *Store) Pod(r database.Reader, id string) (pool.Pod, error) {
	return scanPod(r.Get(`SELECT record FROM collector_pods WHERE id = $1`, id))
}

// VacantPod returns the pool's best pod for a new attempt, of those that became vacant after a time, or
// ErrUnknown. It prefers the latest, so that surplus pods stay vacant and leave.
func (s *Store) VacantPod(r database.Reader, runUID, poolName string, after time.Time) (pool.Pod, error) {
	return scanPod(r.Get(`SELECT record FROM collector_pods
		WHERE run_uid = $1 AND pool = $2 AND standing IN ($3, $4) AND since > $5
		ORDER BY standing = $3 DESC, since DESC LIMIT 1`, runUID, poolName, string(pool.Idle), string(pool.Spare), after.UnixMicro()))
}

// OldestStartingPod returns the pod of the pool whose attempt has waited longest for it to start, or ErrUnknown.
func (s *Store) OldestStartingPod(r database.Reader, runUID, poolName string) (pool.Pod, error) {
	return scanPod(r.Get(`SELECT record FROM collector_pods WHERE run_uid = $1 AND pool = $2 AND standing = $3 ORDER BY since LIMIT 1`,
		runUID, poolName, string(pool.Starting)))
}

// StartingPods counts those of a pool, up to a limit.
func (s *Store) StartingPods(r database.Reader, runUID, poolName string, limit int) (count int, err error) {
	err = r.Get(`SELECT COUNT(*) FROM (SELECT 1 FROM collector_pods WHERE run_uid = $1 AND pool = $2 AND standing = $3 LIMIT $4) AS starting`,
		runUID, poolName, string(pool.Starting), limit).Scan(&count)
	return count, err
}

func scanPod(row database.Row) (pool.Pod, error) {
	pod := pool.Pod{Pod: &recordv1.Pod{}}
	return pod, orUnknown(row.Scan(pod.Pod))
}

// SavePod stores a shared pod of a locked run. The column "standing" holds its phase.
func (s *Store) SavePod(tx *database.Tx, pod pool.Pod) error {
	return tx.Exec(`INSERT INTO collector_pods (id, run_uid, pool, standing, since, record) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET standing = $4, since = $5, record = $6`,
		pod.Id, pod.RunUid, pod.Pool, string(pod.Phase()), pod.Since.AsTime().UnixMicro(), pod.Pod)
}

// AnyLacksRoom reports whether any attempt, of any run, lacks room.
func (s *Store) AnyLacksRoom(r database.Reader) (lacks bool, err error) {
	err = r.Get(`SELECT EXISTS (SELECT 1 FROM collector_attempts WHERE lacks_room)`).Scan(&lacks)
	return lacks, err
}
