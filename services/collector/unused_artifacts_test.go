package collector

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/codes"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket/buckettest"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// free has the orchestrator offer a key, and reports whether it was told that the key is gone.
func (f *fixture) free(key, attemptID string) (forgotten bool) {
	f.retention.locked(func() {
		f.retention.unused = []*orchestratorv1.UnusedArtifact{{Namespace: "team", Key: key, AttemptId: attemptID}}
	})
	f.check(f.service.FreeArtifacts(f.ctx()))
	f.retention.locked(func() { forgotten = len(f.retention.unused) == 0 })
	return forgotten
}

func (f *fixture) setTime(key string, to time.Time) {
	f.check(os.Chtimes(filepath.Join(f.dataDir, "landfall-artifacts", key), to, to))
}

func TestOnlyWhatTheOrchestratorCallsUnusedIsDeleted(t *testing.T) {
	for name, store := range map[string]ArtifactStore{"folder": {}, "bucket": {GCS: buckettest.GCS(t)}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, Config{ArtifactStore: store, ArtifactAge: duration(time.Nanosecond)})
			f.check(f.put(f.claimWith("a", &executorv1.Artifacts{Outputs: at("r")}), "r", files{"a/1": "", "a/b/2": "", "ab": "kept"}))
			if !f.free("r/a", "") || !f.free("never/stored", "") {
				t.Error("the orchestrator was not told")
			}
			if got, err := f.download("team", "r"); !cmp.Equal(got, files{"ab": "kept"}) {
				t.Errorf("%q is left (error: %v)", got, err)
			}
		})
	}
}

func TestAnArtifactIsNotForgottenWhileItsAttemptMayStoreIt(t *testing.T) {
	f := newFixture(t, Config{})
	pass := f.claimWith("a", &executorv1.Artifacts{Outputs: at("late")})
	if f.free("late", "a") {
		t.Error("it was forgotten before it was stored")
	}
	f.check(f.put(pass, "late", files{".": "x"}))
	f.check(f.complete(pass.Session, ""))
	if !f.free("late", "a") {
		t.Error("it was not forgotten")
	}
	f.wantCode(second(f.download("team", "late")), codes.NotFound)
}

func TestAFileThatIsNewerThanTheOrchestratorsAnswerStays(t *testing.T) {
	f := newFixture(t, Config{})
	f.check(f.put(f.claimWith("a", &executorv1.Artifacts{Outputs: at("k")}), "k", files{".": "the next run's"}))
	f.setTime("team/k", time.Now().Add(time.Hour))
	if f.free("k", "") {
		t.Error("it will not be judged again")
	}
	f.check(second(f.download("team", "k")))
}

func TestAnUploadIsRecordedBeforeItIsWhole(t *testing.T) {
	f := newFixture(t, Config{})
	stream, err := f.downloads.UploadArtifact(f.ctx())
	f.check(err)
	f.check(stream.Send(&landfallv1.UploadArtifactRequest{Namespace: "team", FileName: "f"}))
	var recorded []*orchestratorv1.Upload
	f.eventually("the record of the upload", func() bool {
		f.retention.locked(func() { recorded = slices.Clone(f.retention.uploads) })
		return len(recorded) > 0
	})
	response, err := stream.CloseAndRecv()
	f.check(err)
	if days := time.Until(recorded[0].KeepUntil.AsTime()).Round(24*time.Hour) / (24 * time.Hour); recorded[0].Key != response.Key || days != 30 {
		t.Errorf("%v was recorded of %s", recorded[0], response.Key)
	}
}

func TestOnlyAbandonedPartialFilesAreRemoved(t *testing.T) {
	f := newFixture(t, Config{})
	live := f.startPut(f.claimWith("a", &executorv1.Artifacts{Outputs: at("k")}), "k", files{".": "slow"})
	partials := filepath.Join(f.dataDir, "landfall-artifacts", ".partial")
	f.eventually("the upload to begin", func() bool {
		entries, _ := os.ReadDir(partials)
		return len(entries) == 1
	})
	f.check(os.WriteFile(filepath.Join(partials, "killed"), nil, 0o600))
	f.setTime(".partial/killed", time.Now().Add(-2*time.Minute))
	f.eventually("the removal", func() bool { return errors.Is(second(os.Stat(filepath.Join(partials, "killed"))), os.ErrNotExist) })
	f.check(second(live.CloseAndRecv()))
}
