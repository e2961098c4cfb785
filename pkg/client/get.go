package client

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/pkg/api/largevalue"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Run is all that is known of one workflow.
type Run struct {
	Workflow *landfallv1.Workflow
	// Manifest is the Workflow as it is run, as JSON.
	Manifest string
	// MergedSpec is the spec that is run, as JSON, if a stored template or defaults add to the manifest's.
	MergedSpec string
	Nodes      Nodes
	// Outputs are what steps published under a globalName.
	Outputs *landfallv1.Values
	// Locks are those that it held or waited for when it was got. A watch does not follow them.
	Locks []*landfallv1.LockUse
	// VolumeClaims are those of its volumeClaimTemplates, until they are deleted.
	VolumeClaims []*landfallv1.VolumeClaim
	// ArtifactRepository is nil if it has nothing to do with artifacts.
	ArtifactRepository *landfallv1.ArtifactRepository
	// CalledTemplates are what its nodes run of stored templates.
	CalledTemplates []*landfallv1.CalledTemplate
}

// Get returns a workflow with all its nodes.
func (c *Client) Get(ctx context.Context, namespace, name string) (*Run, error) {
	return c.GetRun(ctx, &landfallv1.GetWorkflowRequest{Namespace: namespace, Name: name})
}

// GetRun is [Client.Get] for a request, which may give a UID.
func (c *Client) GetRun(ctx context.Context, request *landfallv1.GetWorkflowRequest) (*Run, error) {
	run := &Run{Nodes: Nodes{}}
	request = proto.CloneOf(request)
	request.SeparateLargeValues = true
	for texts := (largevalue.Texts{}); ; {
		page, err := call(ctx, c, c.Workflows.GetWorkflow, request)
		if err != nil {
			return nil, err
		}
		if err := sameRun(run.Workflow, page.GetWorkflow()); err != nil {
			return nil, err
		}
		fillValues(texts, page)
		texts.Fill(largevalue.Fields(page.GetOutputs()))
		run.add(page)
		if page.GetNextPageToken() == "" {
			return run, nil
		}
		request.Name, request.PageToken = run.Workflow.GetName(), page.GetNextPageToken()
	}
}

// Whole returns the run as if the API had sent it in one page.
func (r *Run) Whole() *landfallv1.GetWorkflowResponse {
	return &landfallv1.GetWorkflowResponse{
		Workflow: r.Workflow, Manifest: r.Manifest, MergedSpec: r.MergedSpec, Nodes: r.Nodes.InOrder(), Outputs: r.Outputs, Locks: r.Locks,
		VolumeClaims: r.VolumeClaims, ArtifactRepository: r.ArtifactRepository, CalledTemplates: r.CalledTemplates,
	}
}

func (r *Run) add(page *landfallv1.GetWorkflowResponse) {
	r.Workflow = page.GetWorkflow()
	if page.GetStartOver() {
		*r = Run{Workflow: r.Workflow, Nodes: Nodes{}}
	}
	r.Nodes.Add(page.GetNodes())
	if page.GetManifest() != "" {
		r.Manifest, r.MergedSpec, r.Locks = page.GetManifest(), page.GetMergedSpec(), page.GetLocks()
		r.VolumeClaims, r.ArtifactRepository = page.GetVolumeClaims(), page.GetArtifactRepository()
	}
	for _, called := range page.GetCalledTemplates() {
		if !slices.ContainsFunc(r.CalledTemplates, func(known *landfallv1.CalledTemplate) bool { return proto.Equal(known, called) }) {
			r.CalledTemplates = append(r.CalledTemplates, called)
		}
	}
	if page.GetOutputs() != nil {
		r.Outputs = page.GetOutputs()
	}
}

// nodePage is a reply with nodes.
type nodePage interface {
	GetNodes() []*landfallv1.Node
	GetLargeValues() map[string]string
}

// fillValues puts a page's large values in place. All pages share the one copy of each that is in texts.
func fillValues(texts largevalue.Texts, page nodePage) {
	texts.Add(page.GetLargeValues())
	for _, node := range page.GetNodes() {
		texts.Fill(largevalue.Of(node))
	}
}

// sameRun fails if a name has passed to another workflow between two replies.
func sameRun(before, now *landfallv1.Workflow) error {
	if before != nil && before.GetUid() != now.GetUid() {
		return status.Errorf(codes.NotFound, "workflow %s was deleted, and another has its name", before.GetName())
	}
	return nil
}

// Summary returns a workflow without its manifest and nodes.
func (c *Client) Summary(ctx context.Context, namespace, name string) (*landfallv1.Workflow, error) {
	request := &landfallv1.GetWorkflowRequest{Namespace: namespace, Name: name, SummaryOnly: true}
	response, err := call(ctx, c, c.Workflows.GetWorkflow, request)
	return response.GetWorkflow(), err
}

// List yields every workflow that the request selects, newest first. An error comes last.
func (c *Client) List(ctx context.Context, request *landfallv1.ListWorkflowsRequest) iter.Seq2[*landfallv1.Workflow, error] {
	return paged(func(token string) ([]*landfallv1.Workflow, string, error) {
		request := proto.CloneOf(request)
		request.PageToken = cmp.Or(token, request.PageToken)
		page, err := call(ctx, c, c.Workflows.ListWorkflows, request)
		return page.GetWorkflows(), page.GetNextPageToken(), err
	})
}

// Explain says what a workflow waits for or where it went wrong, with at most limit findings of
// each kind; 0 leaves the number to the server.
func (c *Client) Explain(ctx context.Context, namespace, name string, limit int32) (*landfallv1.ExplainWorkflowResponse, error) {
	request := &landfallv1.ExplainWorkflowRequest{Namespace: namespace, Name: name, Limit: limit}
	return call(ctx, c, landfallv1.NewExplainServiceClient(channel{c}).ExplainWorkflow, request)
}
