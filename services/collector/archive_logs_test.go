package collector

import (
	"os"
	"path/filepath"
	"testing"

	"google.golang.org/protobuf/types/known/timestamppb"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// kill ends an attempt whose executor has sent one line of two. The observation comes twice.
func (f *fixture) kill(id string, log *executorv1.Transfer) {
	f.t.Helper()
	request := openRequest(id)
	request.Tasks[0].Artifacts = &executorv1.Artifacts{Namespace: "team", Log: log}
	_, err := f.peers.OpenAttempt(f.ctx(), request)
	f.check(err)
	lines := []*executorv1.LogChunk{{Time: timestamppb.Now(), Data: []byte("sent\n")}, {Time: timestamppb.Now(), Data: []byte("unsent\n")}}
	claim, err := f.tryClaim(id, "main", "nonce")
	f.check(err)
	_, err = f.executors.AppendLogs(f.ctx(), &executorv1.AppendLogsRequest{Session: claim.GetSession(), Chunks: lines[:1]})
	f.check(err)
	for range 2 {
		_, err = f.peers.ObservePod(f.ctx(), &collectorv1.ObservePodRequest{
			AttemptId: id, Outputs: []*collectorv1.ContainerOutput{{Container: "main", Lines: lines}},
			Pod: &collectorv1.PodState{Stage: collectorv1.PodStage_POD_STAGE_DEAD, Exits: []*collectorv1.ContainerExit{
				{Container: "main", ExitCode: 137, Cause: landfallv1.Cause_CAUSE_OOM_KILLED},
			}},
		})
		f.check(err)
	}
}

func (f *fixture) wantArchivedLog(id, definition, key string) {
	f.t.Helper()
	outputs := f.wantEnding(id, landfallv1.Cause_CAUSE_OOM_KILLED).GetOutputs()
	if len(outputs.Artifacts) != 1 || outputs.Artifacts[0].Definition != definition || outputs.GetExitCode() != 137 {
		f.t.Errorf("the outputs are %v", outputs)
	}
	if got, err := os.ReadFile(filepath.Join(f.dataDir, "landfall-artifacts", "team", key)); string(got) != "sent\nunsent\n" {
		f.t.Errorf("the log is %q (error: %v)", got, err)
	}
}

const ownLogDefinition = `{"name":"main-logs","landfall":{"key":"own/main.log"}}`

func ownLog() *executorv1.Transfer {
	return &executorv1.Transfer{Artifact: &landfallv1.Artifact{Definition: ownLogDefinition}, Location: &executorv1.Transfer_Key{Key: "own/main.log"}}
}

func TestTheLogOfAKilledStepIsArchivedBeforeItsEndingIsTold(t *testing.T) {
	f := newFixture(t, Config{})
	f.kill("own", ownLog())
	f.wantArchivedLog("own", ownLogDefinition, "own/main.log")

	f.kill("s3", &executorv1.Transfer{Artifact: &landfallv1.Artifact{Definition: `{"name":"main-logs","s3":{"key":"k"}}`}})
	f.wantArchivedLog("s3", `{"name":"main-logs","s3":{"key":"k"},"landfall":{"key":"run/s3/main.log"}}`, "run/s3/main.log")
}

func TestTheLogOfAKilledStepIsArchivedAfterAFailureAndARestart(t *testing.T) {
	f := newFixture(t, Config{})
	obstacle := filepath.Join(f.dataDir, "landfall-artifacts")
	f.check(os.WriteFile(obstacle, nil, 0o600))
	f.kill("own", ownLog())
	f.stop()
	f.check(os.Remove(obstacle))
	f.start()
	f.wantArchivedLog("own", ownLogDefinition, "own/main.log")
}
