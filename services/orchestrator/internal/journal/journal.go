// Package journal records what each step of a local run was given and what it gave, and offers a resumed run the
// results of earlier ones. It answers two of the engine's lookups: a step's start, and its end.
//
// The engine knows a step's template, its parameters and what came before it. The journal adds what lies behind
// the names: the content of the input artifacts, and what the pod-manager's survey says of images, Secrets,
// ConfigMaps and the machine's paths. Package reuse decides.
//
// A journal serves one workflow, and lies beside that run's artifacts. A reused step's entry is copied and its
// artifacts are linked, so each run is whole without the others.
package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/timestamppb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/fingerprint"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/reuse"
)

// Options say where a journal is kept, and what it has to offer.
type Options struct {
	// Dir is the directory that the collector keeps its artifacts in.
	Dir string
	// Resume lets steps reuse the results of the Earlier runs, which are newest first. There may be up to 63.
	Resume  bool
	Earlier []Run
	// From names steps or templates that must run, with all that follows them.
	From []string
}

// Run is an earlier run.
type Run struct{ Name, Dir string }

// Journal is safe for concurrent use.
type Journal struct {
	Options

	podManager podmanagerv1.PodManagerServiceClient
	earlier    []*book
	// own is nil in a rehearsal.
	own    *writer
	store  *store
	hosts  hostPaths
	claims claims

	mu   sync.Mutex
	open map[string]*openStep
}

// openStep is a step that runs.
type openStep struct {
	entry
	launch *podmanagerv1.Launch
	survey *podmanagerv1.SurveyResponse
}

// New reads the earlier runs' journals, as far as they can be read.
func New(options Options, podManager podmanagerv1.PodManagerServiceClient) *Journal {
	j := &Journal{Options: options, podManager: podManager, own: &writer{dir: options.Dir}, store: newStore(options.Dir), open: map[string]*openStep{}}
	for _, run := range options.Earlier {
		j.earlier = append(j.earlier, readBook(run))
	}
	return j
}

// Settings are what the engine needs to know.
func (j *Journal) Settings() *reuse.Journaling {
	return &reuse.Journaling{Resume: j.Resume, From: j.From}
}

// Workflow is the one whose steps a journal hears of.
type Workflow struct {
	Namespace, Name string
	// Rehearse tries the whole workflow against a journal, with no step run, and reports whether a step that
	// may be left to run may mount a volume claim.
	Rehearse func(*Journal) (needsClaims bool)
}

// Answer answers a step's start or end. It takes as long as reading the step's artifacts does.
func (j *Journal) Answer(ctx context.Context, w Workflow, question *orchestratorv1.Question) *podmanagerv1.Answer {
	if end := question.GetStepEnd(); end != nil {
		j.end(ctx, w, end)
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{}}
	}
	work, err := j.start(ctx, w, question.GetStepStart())
	var document []byte
	if err == nil {
		document, err = protojson.Marshal(work)
	}
	if err != nil {
		return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Refused{Refused: err.Error()}}
	}
	return &podmanagerv1.Answer{Kind: &podmanagerv1.Answer_Value{Value: string(document)}}
}

func (j *Journal) start(ctx context.Context, w Workflow, start *orchestratorv1.StepStart) (*orchestratorv1.Work, error) {
	step, survey, flaw := j.examine(ctx, w, start)
	work := &orchestratorv1.Work{MadeAt: timestamppb.Now(), Mounts: mountsOf(survey)}
	hasClaims := len(survey.GetClaims()) > 0
	if j.Resume {
		reason := start.MustRun
		switch {
		case reason != "":
		case flaw != nil:
			reason = flaw.Error()
		default:
			if reason = j.reuse(w, step, hasClaims, work); reason == "" {
				j.hosts.leave(survey.GetHostPaths(), j.own)
				return work, nil
			}
		}
		work.Note = "not reused: " + reason
	}
	if hasClaims && j.own != nil && j.claims.anyReused() {
		return nil, errEmptyClaim
	}
	open := &openStep{entry{HasClaims: hasClaims}, start.Launch, survey}
	open.Entry = reuse.Entry{Key: start.Key, Fingerprint: step.Whole, Files: step.Files, Run: w.Name, StartedAt: start.At.AsTime()}
	if flaw != nil {
		open.Flaw = flaw.Error()
	}
	j.own.add(open.entry, nil)
	j.mu.Lock()
	defer j.mu.Unlock()
	j.open[start.Key] = open
	return work, nil
}

// examine finds out all that a step is given. The error says why that is not known well enough to compare.
func (j *Journal) examine(ctx context.Context, w Workflow, start *orchestratorv1.StepStart) (reuse.Step, *podmanagerv1.SurveyResponse, error) {
	step := reuse.Step{StepStart: start, Whole: fingerprint.Fingerprint(maps.Clone(start.Fingerprint))}
	survey, err := j.podManager.Survey(ctx, &podmanagerv1.SurveyRequest{Namespace: w.Namespace, Launch: start.Launch, Pull: j.Resume && start.MustRun == ""})
	if err != nil {
		return step, nil, fmt.Errorf("what it is given could not be examined: %s", status.Convert(err).Message())
	}
	for part, digest := range survey.Parts {
		step.Whole[part] = cmp.Or(digest, notPulled)
	}
	step.Files, step.Shared = survey.Files, sharedWith(mountsOf(survey), start.Sharing)
	return step, survey, cmp.Or(j.hosts.enter(survey.HostPaths, step.Whole), j.store.addInputs(w.Namespace, start.Launch.InputArtifacts, step.Whole))
}

// notPulled stands for the digest of an image until the step that has pulled it ends.
const notPulled = "not pulled"

// reuse fills in a step's work from an earlier result, or says why none will do.
func (j *Journal) reuse(w Workflow, step reuse.Step, hasClaims bool, work *orchestratorv1.Work) (reason string) {
	entries, runs := make([]*reuse.Entry, len(j.earlier)), make([]string, len(j.earlier))
	for i, b := range j.earlier {
		if runs[i] = b.Name; b.entries[step.Key] != nil {
			entries[i] = &b.entries[step.Key].Entry
		}
	}
	i, reason := reuse.Choose(step, entries, runs)
	if i < 0 {
		return reason
	}
	if hasClaims && !j.claimsReusable(w) {
		return "its volume claim is gone, and not all the steps that mount one can be reused"
	}
	source, chosen := j.earlier[i], *j.earlier[i].entries[step.Key]
	outputs, err := source.outputs(chosen)
	if err == nil {
		err = j.store.takeOver(source.Dir, w.Namespace, outputs, chosen.Contents)
	}
	if err != nil {
		return fmt.Sprintf("in %s, %v", source.Name, err)
	}
	if hasClaims {
		j.claims.add(step.Key, source)
	}
	j.own.add(chosen, outputs)
	work.Reused, work.Outputs, work.Note, work.MadeAt = true, outputs, "reused from "+chosen.Run, timestamppb.New(chosen.EndedAt)
	for i, entry := range entries {
		if entry != nil && entry.Run == chosen.Run && entry.EndedAt.Equal(chosen.EndedAt) {
			work.Runs |= 1 << i
		}
	}
	return ""
}

func (j *Journal) end(ctx context.Context, w Workflow, end *orchestratorv1.StepEnd) {
	j.mu.Lock()
	step := j.open[end.Key]
	delete(j.open, end.Key)
	j.mu.Unlock()
	if step == nil {
		return
	}
	step.EndedAt, step.Succeeded, step.HasResult = end.At.AsTime(), end.Succeeded, end.Outputs != nil && end.Outputs.Result != nil
	flaw := j.surveyAgain(ctx, w, step, end.Cause)
	if !end.Succeeded && end.Cause == landfallv1.Cause_CAUSE_UNSPECIFIED { // It has not failed, but the engine cannot vouch for it.
		step.Succeeded, flaw = true, unknownWork(w)
	}
	if step.Succeeded && flaw == nil {
		step.Contents, flaw = j.store.contents(j.Dir, w.Namespace, end.Outputs)
	}
	if flaw != nil && step.Flaw == "" {
		step.Flaw = flaw.Error()
	}
	j.own.add(step.entry, end.Outputs)
}

func unknownWork(w Workflow) error {
	return errors.New("it is not known what it ran with in " + w.Name)
}

// surveyAgain finds what has changed while a step ran.
func (j *Journal) surveyAgain(ctx context.Context, w Workflow, step *openStep, cause landfallv1.Cause) (flaw error) {
	if step.survey == nil {
		return nil
	}
	after, err := j.podManager.Survey(ctx, &podmanagerv1.SurveyRequest{Namespace: w.Namespace, Launch: step.launch})
	// What changed under a step that the user broke off may well be the user's edit.
	if err != nil || cause == landfallv1.Cause_CAUSE_CANCELLED || cause == landfallv1.Cause_CAUSE_INTERRUPTED {
		j.hosts.leave(step.survey.HostPaths, j.own)
		return unknownWork(w)
	}
	j.hosts.leave(after.HostPaths, j.own)
	for file, state := range step.Files {
		if after.Files[file] != state { // Whether the step has changed it or the user, nobody can tell.
			flaw = fmt.Errorf("the file %s changed while it ran in %s", file, w.Name)
		}
	}
	step.Files = after.Files
	for part, digest := range after.Parts {
		if before := step.Fingerprint[part]; digest == "" || before != digest && before != notPulled {
			flaw = fmt.Errorf("%s changed while it ran in %s", part, w.Name)
		}
		step.Fingerprint[part] = digest
	}
	return flaw
}
