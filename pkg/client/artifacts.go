package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// ArtifactReader reads an artifact file by file, as a tar.Reader does.
type ArtifactReader = filestream.Reader

// ReadArtifact gives read one of a run's artifacts, still packed. One that is not in Landfall's own
// store is first fetched by a short workflow, which needs permission to create, watch and delete workflows.
func (c *Client) ReadArtifact(ctx context.Context, owner *Run, from spec.ArtifactLocation, read func(*ArtifactReader) error) error {
	if from.Stored == nil {
		return c.readByCopy(ctx, owner, from, read)
	}
	return c.readStored(ctx, owner.Workflow.GetNamespace(), from.Stored.Key, read)
}

func (c *Client) readStored(ctx context.Context, namespace, key string, read func(*ArtifactReader) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request := &landfallv1.DownloadArtifactRequest{Namespace: namespace, Key: key}
	stream, err := landfallv1.NewArtifactServiceClient(channel{c}).DownloadArtifact(ctx, request)
	if err != nil {
		return err
	}
	return read(filestream.From(stream))
}

// UploadArtifact keeps content in Landfall's own store, and returns its new key. It does not try again.
func (c *Client) UploadArtifact(ctx context.Context, namespace, fileName string, content io.Reader) (key string, err error) {
	if !utf8.ValidString(fileName) {
		return "", status.Errorf(codes.InvalidArgument, "the file's name %.80q is not UTF-8 text", fileName)
	}
	ctx, cancel := context.WithCancel(ctx) // What is cut short is not kept.
	defer cancel()
	stream, err := landfallv1.NewArtifactServiceClient(channel{c}).UploadArtifact(ctx)
	if err != nil {
		return "", err
	}
	var sendErr error
	send := filestream.Sender(func(piece *landfallv1.ArtifactPiece) error {
		sendErr = stream.Send(&landfallv1.UploadArtifactRequest{Namespace: namespace, FileName: fileName, Data: piece.GetData()})
		return sendErr
	})
	// Send gives EOF if the server has ended the call, and the reply then says why.
	if err := send.Copy(filestream.Whole, content); err != nil && !errors.Is(sendErr, io.EOF) {
		return "", err
	}
	response, err := stream.CloseAndRecv()
	return response.GetKey(), err
}

// readByCopy has a pod copy an artifact into Landfall's own store. The drivers that a workflow
// names run only in its namespace and under its service account.
func (c *Client) readByCopy(ctx context.Context, owner *Run, from spec.ArtifactLocation, read func(*ArtifactReader) error) (err error) {
	workflow := spec.CopyChore(strings.ToLower(rand.Text()[:12]), owner.Workflow.GetName(), serviceAccountOf(owner), from)
	name, namespace := workflow.Name, owner.Workflow.GetNamespace()
	manifest, err := json.Marshal(workflow)
	if err != nil {
		return err
	}
	if _, err := c.Submit(ctx, &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: string(manifest)}); err != nil {
		return err
	}
	defer func() {
		_, deleteErr := c.Workflows.DeleteWorkflow(context.WithoutCancel(ctx), &landfallv1.DeleteWorkflowRequest{Namespace: namespace, Name: name})
		err = errors.Join(err, deleteErr)
	}()
	copier, err := c.Wait(ctx, namespace, name)
	if err != nil {
		return err
	}
	if EndedBadly(copier.GetPhase()) {
		return fmt.Errorf("the pod that was to fetch it failed: %s", copier.GetMessage())
	}
	return c.readStored(ctx, namespace, name, read)
}

func serviceAccountOf(run *Run) string {
	type account struct {
		Name string `json:"serviceAccountName"`
	}
	var merged account
	var manifest struct {
		Spec account `json:"spec"`
	}
	// The server wrote both, and the first may be empty.
	_ = json.Unmarshal([]byte(run.MergedSpec), &merged)
	_ = json.Unmarshal([]byte(run.Manifest), &manifest)
	return cmp.Or(merged.Name, manifest.Spec.Name)
}
