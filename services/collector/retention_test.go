package collector

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
)

// fakeRetention stands for the orchestrator. It offers its unused artifacts until they are forgotten.
type fakeRetention struct {
	orchestratorv1.UnimplementedRetentionServiceServer

	mu      sync.Mutex
	runs    map[string]*orchestratorv1.RunStanding
	unused  []*orchestratorv1.UnusedArtifact
	uploads []*orchestratorv1.Upload
}

func (r *fakeRetention) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *fakeRetention) DescribeRuns(context.Context, *orchestratorv1.DescribeRunsRequest) (response *orchestratorv1.DescribeRunsResponse, _ error) {
	r.locked(func() { response = &orchestratorv1.DescribeRunsResponse{Runs: r.runs} })
	return response, nil
}

func (r *fakeRetention) NoteUploads(_ context.Context, req *orchestratorv1.NoteUploadsRequest) (*orchestratorv1.NoteUploadsResponse, error) {
	r.locked(func() { r.uploads = append(r.uploads, req.Uploads...) })
	return &orchestratorv1.NoteUploadsResponse{}, nil
}

func (r *fakeRetention) TakeUnusedArtifacts(context.Context, *orchestratorv1.TakeUnusedArtifactsRequest) (*orchestratorv1.TakeUnusedArtifactsResponse, error) {
	response := &orchestratorv1.TakeUnusedArtifactsResponse{}
	r.locked(func() { response.Artifacts = slices.Clone(r.unused) })
	return response, nil
}

func (r *fakeRetention) ForgetArtifacts(_ context.Context, req *orchestratorv1.ForgetArtifactsRequest) (*orchestratorv1.ForgetArtifactsResponse, error) {
	for _, gone := range req.Artifacts {
		r.locked(func() {
			r.unused = slices.DeleteFunc(r.unused, func(a *orchestratorv1.UnusedArtifact) bool { return a.Key == gone.Key })
		})
	}
	return &orchestratorv1.ForgetArtifactsResponse{}, nil
}

func TestLogsAgeFromTheEndOfTheirWorkflow(t *testing.T) {
	daysAgo := func(days int) *timestamppb.Timestamp { return timestamppb.New(time.Now().AddDate(0, 0, -days)) }
	f := newFixture(t, Config{})
	f.check(f.complete(f.claim("a", "main"), "", chunk(0, "old\n")))
	for _, stage := range []struct {
		run  *orchestratorv1.RunStanding
		kept bool
	}{
		{&orchestratorv1.RunStanding{}, true},
		{&orchestratorv1.RunStanding{FinishedAt: daysAgo(29)}, true},
		{&orchestratorv1.RunStanding{FinishedAt: daysAgo(99), ForArchive: true}, true},
		{&orchestratorv1.RunStanding{FinishedAt: daysAgo(31)}, false},
	} {
		f.retention.locked(func() { f.retention.runs = map[string]*orchestratorv1.RunStanding{"run": stage.run} })
		for _, column := range []string{"runs SET touched_at", "attempts SET ended_at", "logs SET stored_at"} {
			f.check(f.db.Write(t.Context(), func(tx *database.Tx) error { return tx.Exec(fmt.Sprintf(`UPDATE collector_%s = 1`, column)) }))
		}
		f.check(f.service.logCleaner.Clean(f.ctx()))
		page, err := f.peers.ReadLogs(f.ctx(), &collectorv1.ReadLogsRequest{RunUid: "run"})
		if f.check(err); len(page.Lines) > 0 != stage.kept || f.rows("logs") > 0 != stage.kept {
			t.Fatalf("the logs of the run {%v} are %v", stage.run, page.Lines)
		}
	}
}

func TestOnlyOpenAttemptsAndTheirRunsOutliveTheRetention(t *testing.T) {
	f := newFixture(t, Config{})
	f.cancel("ended")
	f.open("open")
	_, err := f.peers.ForgetRun(f.ctx(), &collectorv1.ForgetRunRequest{RunUid: "other"})
	f.check(err)
	f.stop()
	f.check(f.db.Write(t.Context(), func(tx *database.Tx) error {
		if err := tx.Exec(`UPDATE collector_runs SET touched_at = 1`); err != nil {
			return err
		}
		return tx.Exec(`UPDATE collector_attempts SET ended_at = 1 WHERE ended_at IS NOT NULL`)
	}))
	f.start()
	f.eventually("the removal", func() bool { return f.rows("attempts") == 1 && f.rows("runs") == 1 })
	_, err = f.tryClaim("open", "main", "nonce")
	f.check(err)
}
