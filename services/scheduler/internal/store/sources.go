package store

import (
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	schedulerv1 "github.com/landfall-workflows/landfall/proto/landfall/scheduler/v1"
)

// EachSourceOfRuns visits the texts from which later runs will be made: each cron workflow's manifest,
// and the values of the parameters that pending triggers set.
func EachSourceOfRuns(r database.Reader, visit func(cronUID, text string)) error {
	err := r.Each(func(row database.Row) error {
		var uid string
		var manifest []byte
		err := row.Scan(&uid, &manifest)
		visit(uid, string(manifest))
		return err
	}, `SELECT cron_uid, manifest FROM scheduler_manifests`)
	if err != nil {
		return err
	}
	return r.Each(func(row database.Row) error {
		var uid string
		record := &schedulerv1.SlotRecord{}
		err := row.Scan(&uid, record)
		for _, parameter := range record.GetOptions().GetParameters() {
			visit(uid, parameter.Value)
		}
		return err
	}, `SELECT cron_uid, record FROM scheduler_slots WHERE stage = $1 AND cron_uid IN (SELECT uid FROM scheduler_crons)`, string(Pending))
}
