//go:build unix

package executor

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

var errRestarting = status.Error(codes.Unavailable, "restarting")

// flakyStore breaks off the first download and the first upload halfway. The key "stuck" never answers.
type flakyStore struct {
	executorv1.UnimplementedTransferServiceServer
	gets, puts, stored atomic.Int64
}

func (s *flakyStore) Get(req *executorv1.GetRequest, stream executorv1.TransferService_GetServer) error {
	send := filestream.Sender(func(piece *landfallv1.ArtifactPiece) error { return stream.Send(&executorv1.GetResponse{Piece: piece}) })
	switch first := s.gets.Add(1) == 1; {
	case req.GetKey() == "stuck":
		<-stream.Context().Done()
		return context.Canceled
	case req.GetKey() == "absent":
		return status.Error(codes.NotFound, "nothing there")
	case first:
		_ = send.Copy("stale", strings.NewReader("half"))
		return errRestarting
	}
	return send.Copy("a/b", strings.NewReader("whole"))
}

func (s *flakyStore) Put(stream executorv1.TransferService_PutServer) error {
	for size, first := 0, s.puts.Add(1) == 1; !first || size == 0; {
		req, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			s.stored.Store(int64(size))
			return stream.SendAndClose(&executorv1.PutResponse{})
		} else if err != nil {
			return err
		}
		size += len(req.GetPiece().GetData())
	}
	return errRestarting
}

// withInput has the executor fetch for itself, as it does on Windows.
func withInput(script, key string) *executorv1.Task {
	task := shell(script)
	task.CaptureResult = true
	task.Artifacts = &executorv1.Artifacts{Inputs: []*executorv1.Transfer{
		{Artifact: &landfallv1.Artifact{Name: "in"}, Path: "deep/in", Location: &executorv1.Transfer_Key{Key: key}},
	}}
	return task
}

func TestTransfersThatBreakStartOver(t *testing.T) {
	task := withInput("find deep -type f; cat deep/in/a/b; head -c 30000000 /dev/zero >out", "k")
	task.Artifacts.Outputs = []*executorv1.Transfer{
		{Artifact: &landfallv1.Artifact{Name: "out"}, Path: "out", Location: &executorv1.Transfer_Key{Key: "k"}, Packing: executorv1.Packing_PACKING_NONE},
	}
	r := newRig(t, task)
	outputs := r.expectSuccess()
	if outputs.GetResult() != "deep/in/a/b\nwhole" || len(outputs.GetArtifacts()) != 1 || r.artifacts.stored.Load() != 30_000_000 {
		t.Errorf("got %v, and %d bytes were stored", outputs, r.artifacts.stored.Load())
	}
}

func TestCommandDoesNotStartWithoutItsInput(t *testing.T) {
	r := newRig(t, withInput("echo started", "absent"))
	r.expect(125, landfallv1.Cause_CAUSE_INPUT, `input artifact "in": nothing there`)
	if r.logText() != "" {
		t.Errorf("it printed %q", r.logText())
	}
}

func TestStopEndsADownload(t *testing.T) {
	r := newRig(t, withInput("true", "stuck"))
	r.start()
	eventually(t, "the download", func() bool { return r.artifacts.gets.Load() > 0 })
	r.beats <- nil
	r.expect(143, landfallv1.Cause_CAUSE_CANCELLED, "Stopped")
}
