package cronapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	k8srand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/api/idempotency"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/language/lint"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/reconciler"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

const (
	generatedSuffix = 5
	dryRunTimeout   = 10 * time.Second
)

// CreateCron implements landfall.v1.CronService.
func (s *Server) CreateCron(ctx context.Context, request *landfallv1.CreateCronRequest) (*landfallv1.CreateCronResponse, error) {
	if request.DryRun {
		_, warnings, err := s.load(ctx, request.Namespace, request.Manifest)
		return &landfallv1.CreateCronResponse{Warnings: warnings}, err
	}
	if err := apierror.CheckNamespace(request.Namespace); err != nil {
		return nil, err
	}
	key, err := idempotency.KeyOf(ctx, request)
	if err != nil {
		return nil, err
	}
	var manifest *spec.CronWorkflow
	document, warnings, err := s.load(ctx, request.Namespace, request.Manifest)
	if err == nil {
		manifest = document.CronWorkflow
		identity.KeepOrigin(ctx, &manifest.ObjectMeta, metav1.ObjectMeta{})
		err = toStatus(s.Reconciler.Create(ctx, document, key), manifest)
	}
	if err != nil {
		if manifest, err = s.repeatOr(ctx, request.Namespace, key, err); err != nil {
			return nil, err
		}
	}
	cron, err := s.get(ctx, manifest)
	return &landfallv1.CreateCronResponse{Cron: cron, Warnings: warnings}, err
}

// repeatOr answers a request that cannot create a cron workflow. A repeat gets the one that it made
// before, and any other request is refused.
func (s *Server) repeatOr(ctx context.Context, namespace string, key idempotency.Key, refusal error) (*spec.CronWorkflow, error) {
	switch earlier, err := store.ByKey(s.DB.Read(ctx), namespace, key.Text); {
	case errors.Is(err, store.ErrNotFound):
		return nil, refusal
	case err != nil:
		return nil, apierror.StoreFailure(err)
	default:
		return earlier.Manifest, key.Check(earlier.Record.RequestDigest, "cron workflow", earlier.Manifest.Name)
	}
}

// UpdateCron implements landfall.v1.CronService.
func (s *Server) UpdateCron(ctx context.Context, request *landfallv1.UpdateCronRequest) (*landfallv1.UpdateCronResponse, error) {
	document, warnings, err := s.load(ctx, request.Namespace, request.Manifest)
	if err != nil {
		return nil, err
	}
	if document.CronWorkflow.Name != request.Name {
		message := fmt.Sprintf("must be %.80q, the name of the cron workflow to update", request.Name)
		return nil, apierror.Refusal(spec.Problems{{Field: "metadata.name", Message: message}})
	}
	err = s.update(ctx, request, func(t *reconciler.Tx) error {
		manifest, err := updated(ctx, t.Manifest, document)
		if err != nil {
			return err
		}
		t.Record.Schedule = document.Schedule()
		return t.SaveManifest(manifest)
	})
	if err != nil {
		return nil, err
	}
	cron, err := s.get(ctx, request)
	return &landfallv1.UpdateCronResponse{Cron: cron, Warnings: warnings}, err
}

// updated returns what an update makes of a stored cron workflow.
func updated(ctx context.Context, stored *spec.CronWorkflow, update *spec.Document) (*spec.CronWorkflow, error) {
	manifest := *update.CronWorkflow
	identity.KeepOrigin(ctx, &manifest.ObjectMeta, stored.ObjectMeta)
	manifest.Spec.Suspend = manifest.Spec.Suspend || stored.Spec.Suspend && !update.Resumes()
	return &manifest, checkCurrent(update, stored)
}

// checkCurrent refuses an update that was made from an earlier state, and so would undo someone's change.
func checkCurrent(update *spec.Document, stored *spec.CronWorkflow) error {
	const advice = "get it again and repeat the edit, or leave out metadata.resourceVersion to overwrite it"
	switch uid, version := update.Version(); {
	case version == "" || isKubernetesUID(uid):
	case uid != "" && uid != stored.UID:
		return status.Errorf(codes.Aborted, "the manifest was made from another cron workflow named %q, whose UID was %s: %s", stored.Name, uid, advice)
	case version != strconv.FormatInt(stored.Generation, 10):
		return status.Errorf(codes.Aborted, "cron workflow %q has changed since the manifest was made: that has resourceVersion %.40q, but it is at %d: %s",
			stored.Name, version, stored.Generation, advice)
	}
	return nil
}

// isKubernetesUID recognizes the dump of a Kubernetes object, whose resourceVersion means nothing here.
// Only Landfall's UIDs are of version 7.
func isKubernetesUID(uid types.UID) bool {
	parsed, err := uuid.Parse(string(uid))
	return uid != "" && (err != nil || parsed.Version() != 7)
}

// load reads a manifest, and gives it its namespace and its name. The error is a gRPC status.
func (s *Server) load(ctx context.Context, namespace, text string, pendingTemplates ...string) (*spec.Document, []*landfallv1.Problem, error) {
	if err := apierror.CheckNamespace(namespace); err != nil {
		return nil, nil, err
	}
	documents, problems := spec.Load("", []byte(text))
	if !problems.Refuse() && (len(documents) != 1 || documents[0].Kind != spec.KindCronWorkflow) {
		problems = spec.Problems{{Message: "the manifest must hold exactly one document, of kind CronWorkflow"}}
	}
	if problems.Refuse() {
		return nil, nil, apierror.Refusal(problems)
	}
	manifest := documents[0].CronWorkflow
	var misplaced spec.Problems
	if manifest.Namespace != "" && manifest.Namespace != namespace {
		misplaced = spec.Problems{{Field: "metadata.namespace", Message: fmt.Sprintf("is %q, but it was sent to %q", manifest.Namespace, namespace)}}
	}
	// Its runs get the same creator, so that must be whoever last saved what they run.
	manifest.Namespace, manifest.Labels = namespace, identity.AsCreator(ctx, manifest.Labels)
	if manifest.Name == "" && manifest.GenerateName != "" {
		manifest.Name = manifest.GenerateName + k8srand.String(generatedSuffix)
	}
	delete(manifest.Annotations, corev1.LastAppliedConfigAnnotation)
	workflowProblems, err := s.dryRun(ctx, namespace, lint.CronSample(manifest), pendingTemplates...)
	if err != nil {
		return nil, nil, err
	}
	problems = append(problems, documents[0].Locate(slices.Concat(misplaced, lint.CronSettings(manifest), lint.InCron(workflowProblems)))...)
	if problems.Refuse() {
		return nil, nil, apierror.Refusal(problems)
	}
	return documents[0], apierror.Problems(problems), nil
}

// dryRun has the orchestrator find a workflow's problems, since only it knows the stored templates.
func (s *Server) dryRun(ctx context.Context, namespace string, workflow *spec.Workflow, pendingTemplates ...string) (spec.Problems, error) {
	document, err := json.Marshal(workflow)
	if err != nil {
		return nil, status.Error(codes.Internal, err.Error())
	}
	ctx, cancel := context.WithTimeout(ctx, dryRunTimeout)
	defer cancel()
	response, err := s.Workflows.SubmitWorkflow(ctx, &landfallv1.SubmitWorkflowRequest{Namespace: namespace, Manifest: string(document), DryRun: true, PendingTemplates: pendingTemplates})
	problems := client.Refusal(err)
	if status.Code(err) == codes.InvalidArgument && problems == nil {
		return nil, err
	} else if err != nil && problems == nil {
		return nil, status.Errorf(codes.Unavailable, "the orchestrator could not check the workflow: %s", status.Convert(err).Message())
	}
	problems = append(problems, client.Problems(response.GetWarnings())...)
	for i := range problems {
		problems[i].Line = 0 // It counts in the JSON that was sent.
	}
	return problems, nil
}

// SuspendCron implements landfall.v1.CronService.
func (s *Server) SuspendCron(ctx context.Context, request *landfallv1.SuspendCronRequest) (*landfallv1.SuspendCronResponse, error) {
	cron, err := s.setSuspend(ctx, request, true)
	return &landfallv1.SuspendCronResponse{Cron: cron}, err
}

// ResumeCron implements landfall.v1.CronService.
func (s *Server) ResumeCron(ctx context.Context, request *landfallv1.ResumeCronRequest) (*landfallv1.ResumeCronResponse, error) {
	cron, err := s.setSuspend(ctx, request, false)
	return &landfallv1.ResumeCronResponse{Cron: cron}, err
}

func (s *Server) setSuspend(ctx context.Context, ref cronRef, suspend bool) (*landfallv1.Cron, error) {
	err := s.update(ctx, ref, func(t *reconciler.Tx) error {
		if t.Manifest.Spec.Suspend == suspend {
			return nil
		}
		manifest := *t.Manifest
		manifest.Spec.Suspend = suspend
		return t.SaveManifest(&manifest)
	})
	if err != nil {
		return nil, err
	}
	return s.get(ctx, ref)
}

// DeleteCron implements landfall.v1.CronService.
func (s *Server) DeleteCron(ctx context.Context, request *landfallv1.DeleteCronRequest) (*landfallv1.DeleteCronResponse, error) {
	return &landfallv1.DeleteCronResponse{}, s.update(ctx, request, (*reconciler.Tx).Delete)
}
