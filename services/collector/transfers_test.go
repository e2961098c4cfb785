package collector

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/grpc/codes"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// files are contents by name, as in a stream of pieces.
type files = map[string]string

func at(keys ...string) (transfers []*executorv1.Transfer) {
	for _, key := range keys {
		transfers = append(transfers, &executorv1.Transfer{Location: &executorv1.Transfer_Key{Key: key}})
	}
	return transfers
}

// openWith returns the pass of the attempt's init container.
func (f *fixture) openWith(id string, work *executorv1.Artifacts) *executorv1.Pass {
	request := openRequest(id)
	if request.Tasks[0].Artifacts = work; work.Namespace == "" {
		work.Namespace = "team"
	}
	_, err := f.peers.OpenAttempt(f.ctx(), request)
	f.check(err)
	return &executorv1.Pass{Session: &executorv1.Session{AttemptId: id, Container: "main"}, Token: request.Token}
}

func (f *fixture) claimWith(id string, work *executorv1.Artifacts) *executorv1.Pass {
	f.openWith(id, work)
	return f.claimOpened(id, "main")
}

func (f *fixture) claimOpened(id, container string) *executorv1.Pass {
	claimed, err := f.tryClaim(id, container, "nonce")
	f.check(err)
	return &executorv1.Pass{Session: claimed.Session}
}

// startPut sends the files, and leaves the stream open. A refusal shows when it is closed.
func (f *fixture) startPut(pass *executorv1.Pass, key string, content files) executorv1.TransferService_PutClient {
	stream, err := f.transfers.Put(f.ctx())
	f.check(err)
	_ = stream.Send(&executorv1.PutRequest{Pass: pass, Key: key})
	send := filestream.Sender(func(piece *landfallv1.ArtifactPiece) error { return stream.Send(&executorv1.PutRequest{Piece: piece}) })
	for name, text := range content {
		_ = send.Copy(name, strings.NewReader(text))
	}
	return stream
}

func (f *fixture) put(pass *executorv1.Pass, key string, content files) error {
	_, err := f.startPut(pass, key, content).CloseAndRecv()
	return err
}

func readAll(r *filestream.Reader) (files, error) {
	for got := (files{}); ; {
		name, err := r.Next()
		if errors.Is(err, io.EOF) {
			return got, nil
		}
		content, readErr := io.ReadAll(r)
		if got[name] = string(content); err != nil || readErr != nil {
			return nil, errors.Join(err, readErr)
		}
	}
}

func (f *fixture) get(pass *executorv1.Pass, key string) (files, error) {
	stream, err := f.transfers.Get(f.ctx(), &executorv1.GetRequest{Pass: pass, Key: key})
	f.check(err)
	return readAll(filestream.From(stream))
}

func (f *fixture) download(namespace, key string) (files, error) {
	stream, err := f.downloads.DownloadArtifact(f.ctx(), &landfallv1.DownloadArtifactRequest{Namespace: namespace, Key: key})
	f.check(err)
	return readAll(filestream.From(stream))
}

func second[T any](_ T, err error) error { return err }

func TestKeyHoldsAFileOrTheFilesBelowIt(t *testing.T) {
	f := newFixture(t, Config{})
	large := strings.Repeat("0123456789", 100_000)
	stored := map[string]files{"run/one": {".": large}, "run/on/": {"a": "", "b/c": large}, "run/zero": {".": ""}, "run/empty": {}}
	pass := f.claimWith("a", &executorv1.Artifacts{Outputs: at("run/one", "run/on/", "run/zero", "run/empty")})
	for key, content := range stored {
		f.check(f.put(pass, key, content))
	}
	stored["run/on/b/c"], stored["/run//on/b"] = files{".": large}, files{"c": large}
	for key, want := range stored {
		if got, err := f.download("team", key); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s holds %.20q (error: %v)", key, got, err)
		}
	}
	for _, key := range []string{"run/o", "run/one/below"} {
		f.wantCode(second(f.download("team", key)), codes.NotFound)
	}
	f.wantCode(f.put(pass, "run/one", files{"below": ""}), codes.InvalidArgument)
}

func TestTaskTouchesOnlyTheKeysThatItNamesInItsNamespace(t *testing.T) {
	f := newFixture(t, Config{})
	f.check(f.put(f.claimWith("a", &executorv1.Artifacts{Log: at("secret")[0]}), "secret", files{".": "x"}))
	pass := f.claimWith("b", &executorv1.Artifacts{Inputs: at("in"), Outputs: at("out")})
	for _, key := range []string{"secret", "out", "in/../secret", ""} {
		f.wantCode(second(f.get(pass, key)), codes.PermissionDenied)
		f.wantCode(second(f.transfers.List(f.ctx(), &executorv1.ListRequest{Pass: pass, Key: key})), codes.PermissionDenied)
		f.wantCode(second(f.transfers.Remove(f.ctx(), &executorv1.RemoveRequest{Pass: pass, Key: key})), codes.PermissionDenied)
	}
	f.wantCode(f.put(pass, "in", files{".": "y"}), codes.PermissionDenied)
	f.wantCode(f.put(pass, "out", files{"../secret": "y"}), codes.InvalidArgument)
	f.wantCode(f.put(f.claimOpened("b", "side"), "out", nil), codes.PermissionDenied)

	outsider := f.claimWith("c", &executorv1.Artifacts{Namespace: "other", Inputs: at("secret", "../team/secret")})
	f.wantCode(second(f.get(outsider, "secret")), codes.NotFound)
	f.wantCode(second(f.get(outsider, "../team/secret")), codes.InvalidArgument)
	f.wantCode(second(f.download("other/../team", "secret")), codes.InvalidArgument)
}

func TestTokenOnlyReadsAndOnlyUntilTheClaim(t *testing.T) {
	f := newFixture(t, Config{})
	f.check(f.put(f.claimWith("a", &executorv1.Artifacts{Outputs: at("in")}), "in", files{".": "x"}))
	early := f.openWith("b", &executorv1.Artifacts{Inputs: at("in"), Outputs: at("out")})
	staged, err := f.transfers.Stage(f.ctx(), &executorv1.StageRequest{Pass: early})
	f.check(err)
	f.check(second(f.get(early, "in")))
	f.wantCode(f.put(early, "out", nil), codes.PermissionDenied)
	f.wantCode(second(f.get(&executorv1.Pass{Session: early.Session, Token: "token-a"}, "in")), codes.PermissionDenied)
	f.wantCode(second(f.get(&executorv1.Pass{Session: early.Session}, "in")), codes.PermissionDenied)

	claimed, err := f.tryClaim("b", "main", "nonce")
	f.check(err)
	if len(staged.SealKey) == 0 || string(claimed.SealKey) != string(staged.SealKey) {
		t.Errorf("the init container got the key %q, and the claim %q", staged.SealKey, claimed.SealKey)
	}
	f.wantCode(second(f.get(early, "in")), codes.PermissionDenied)
	f.wantCode(second(f.transfers.Stage(f.ctx(), &executorv1.StageRequest{Pass: early})), codes.PermissionDenied)
	f.wantCode(second(f.transfers.FailStage(f.ctx(), &executorv1.FailStageRequest{Pass: early})), codes.PermissionDenied)
}

func TestFailedStagingEndsTheAttempt(t *testing.T) {
	f := newFixture(t, Config{})
	f.check(second(f.transfers.FailStage(f.ctx(), &executorv1.FailStageRequest{Pass: f.openWith("a", &executorv1.Artifacts{}), Message: "no such key"})))
	if ending := f.wantEnding("a", landfallv1.Cause_CAUSE_INPUT); ending.Message != "no such key" {
		t.Errorf("ending = %v", ending)
	}
}

func TestUploadThatOutlivesItsAttemptIsNotKept(t *testing.T) {
	f := newFixture(t, Config{})
	late := f.startPut(f.claimWith("a", &executorv1.Artifacts{Outputs: at("k")}), "k", files{".": "stale"})
	partials := filepath.Join(f.dataDir, "landfall-artifacts", ".partial")
	f.eventually("the upload to begin", func() bool {
		entries, _ := os.ReadDir(partials)
		return len(entries) == 1
	})
	f.check(f.complete(f.claimOpened("a", "main").Session, ""))
	f.check(f.put(f.claimWith("b", &executorv1.Artifacts{Outputs: at("k")}), "k", files{".": "fresh"}))
	f.wantCode(second(late.CloseAndRecv()), codes.FailedPrecondition)
	left, _ := os.ReadDir(partials)
	if got, err := f.download("team", "k"); got["."] != "fresh" || len(left) > 0 {
		t.Errorf("the key holds %q (error: %v), and %v is left", got, err, left)
	}
}

func TestListAndRemoveStopAtTheKeysDirectory(t *testing.T) {
	f := newFixture(t, Config{})
	pass := f.claimWith("a", &executorv1.Artifacts{Outputs: at("r"), ListKey: new("r/a"), RemoveKeys: []string{"r/a"}})
	f.check(f.put(pass, "r", files{"a/1": "", "a/b/2": "", "ab": "kept"}))
	listed, err := f.transfers.List(f.ctx(), &executorv1.ListRequest{Pass: pass, Key: "r/a"})
	if !slices.Equal(listed.GetKeys(), []string{"r/a/1", "r/a/b/2"}) {
		t.Errorf("listed %q (error: %v)", listed.GetKeys(), err)
	}
	for range 2 {
		f.check(second(f.transfers.Remove(f.ctx(), &executorv1.RemoveRequest{Pass: pass, Key: "r/a"})))
	}
	if got, err := f.download("team", "r"); !cmp.Equal(got, files{"ab": "kept"}) {
		t.Errorf("%q is left (error: %v)", got, err)
	}
}
