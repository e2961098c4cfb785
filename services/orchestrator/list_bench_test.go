package orchestrator_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// BenchmarkListAmongOneHundredThousand times one page. Set LANDFALL_TEST_POSTGRES to run it on PostgreSQL.
func BenchmarkListAmongOneHundredThousand(b *testing.B) {
	f := newFixture(b)
	start := time.Now().Add(-time.Hour)
	for batch := range 100 {
		f.check(f.db.Write(b.Context(), func(tx *database.Tx) (err error) {
			for i := batch * 1000; err == nil && i < (batch+1)*1000; i++ {
				err = storeEnded(tx, i, start.Add(time.Duration(i)*time.Millisecond))
			}
			return err
		}))
	}
	if f.db.Shared() { // as autovacuum would have done by now
		f.check(f.db.Read(b.Context()).Each(nil, `VACUUM ANALYZE`))
	}
	for name, request := range map[string]*landfallv1.ListWorkflowsRequest{
		"newest":        {Namespace: namespace},
		"everywhere":    {},
		"oldest":        {Namespace: namespace, PageToken: fmt.Sprintf("%d.%s", start.Add(time.Second).UnixMicro(), uuid.Nil)},
		"by-label":      {Namespace: namespace, LabelSelector: "team=7"},
		"one-in-1000":   {Namespace: namespace, LabelSelector: spec.LabelPhase + " in (Failed,Error)"},
		"nearly-all":    {Namespace: namespace, LabelSelector: spec.LabelPhase + " in (Succeeded,Error)"},
		"none-running":  {Namespace: namespace, LabelSelector: spec.LabelCompleted + "!=true"},
		"by-name-start": {Namespace: namespace, NamePrefix: "wf-123"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if page, err := f.ListWorkflows(b.Context(), request); err != nil || (len(page.Workflows) != 100) != (name == "none-running") {
					b.Fatal(len(page.GetWorkflows()), err)
				}
			}
		})
	}
}

func storeEnded(tx *database.Tx, number int, at time.Time) error {
	workflow := &landfallv1.Workflow{
		Uid: uuid.NewString(), Namespace: namespace, Name: fmt.Sprint("wf-", number), Revision: 1,
		CreatedAt: timestamppb.New(at), FinishedAt: timestamppb.New(at),
		Labels: map[string]string{"team": strconv.Itoa(number % 20), spec.LabelPhase: "Succeeded", spec.LabelCompleted: "true"},
	}
	if number%1000 == 0 {
		workflow.Labels[spec.LabelPhase] = "Failed"
	}
	if err := store.Insert(tx, workflow, store.Origin{Documents: store.Documents{Manifest: []byte("{}"), Frozen: []byte("{}")}}); err != nil {
		return err
	}
	return store.Save(tx, store.Baseline{}, engine.Changes{Run: &orchestratorv1.RunRecord{Workflow: workflow}}, at)
}
