package launch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/values"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// folder is where the artifacts of one pod go, unless they have a whole location of their own.
type folder struct {
	location spec.ArtifactLocation
	logs     bool
	gc       *spec.ArtifactGC
	taken    map[string]bool
	// named is set if the template names the folder. Otherwise, generated gathers the keys that Landfall chooses
	// for outputs in Landfall's own store.
	named     bool
	generated []string
}

func (p Pod) folder(scope expression.Scope) (*folder, error) {
	var repo repository.Repository
	err := json.Unmarshal([]byte(cmp.Or(p.run.Repository, "{}")), &repo)
	if err != nil {
		return nil, err
	}
	f := &folder{taken: map[string]bool{}}
	if f.location, err = expression.SubstituteAll(repo.Folder(), "the artifact repository", scope); err != nil {
		return nil, err
	}
	all := p.library.Spec
	logs := all.ArchiveLogs
	if own := p.Template.ArchiveLocation; own != nil {
		logs = cmp.Or(own.ArchiveLogs, logs)
		if repository.Named(*own) {
			f.location, f.named = repository.Complete(*own, f.location), true
		}
	}
	f.logs = (ptr.Deref(repo.ArchiveLogs, false) || ptr.Deref(logs, false)) && p.Template.Chore == nil // Cleaning up leaves nothing new.
	if all.ArtifactGC != nil {
		f.gc, err = expression.SubstituteAll(&all.ArtifactGC.ArtifactGC, "spec.artifactGC", scope)
	}
	return f, err
}

// DefaultFolder returns the key of the pod's folder, if any of its outputs would go there.
func (p Pod) DefaultFolder() (key string, used bool) {
	if slices.ContainsFunc(p.Template.Outputs.Artifacts, func(a spec.Artifact) bool { return a.Path != "" && !repository.Named(a.ArtifactLocation) }) {
		if f, err := p.folder(p.scope); err == nil {
			return f.location.Key(), true
		}
	}
	return "", false
}

// place puts an output under its own key, or else in the folder.
func (f *folder) place(output spec.Artifact, file string) (*landfallv1.Artifact, error) {
	var err error
	if repository.Named(output.ArtifactLocation) {
		output.ArtifactLocation = repository.Complete(output.ArtifactLocation, f.location)
	} else {
		if f.taken[file] {
			file = output.Name + "/" + file
		}
		f.taken[file] = true
		output.ArtifactLocation, err = repository.Below(f.location, file)
		if stored := output.Stored; err == nil && stored != nil && !f.named {
			f.generated = append(f.generated, stored.Key)
		}
	}
	if own := output.ArtifactGC; own == nil {
		output.ArtifactGC = f.gc
	} else if f.gc != nil {
		output.ArtifactGC = &spec.ArtifactGC{
			Strategy: cmp.Or(own.Strategy, f.gc.Strategy), PodMetadata: cmp.Or(own.PodMetadata, f.gc.PodMetadata),
			ServiceAccountName: cmp.Or(own.ServiceAccountName, f.gc.ServiceAccountName),
		}
	}
	return values.EncodeArtifact(output), err
}

func fileName(output spec.Artifact) string {
	switch archive := cmp.Or(output.Archive, &spec.Archive{}); {
	case archive.None != nil:
		return path.Base(strings.ReplaceAll(output.Path, `\`, "/"))
	case archive.Zip != nil:
		return output.Name + ".zip"
	default:
		return output.Name + ".tgz"
	}
}

// addArtifacts adds a node's inputs, and its template's outputs and logs, to a launch that has its tasks.
func (f *folder) addArtifacts(l *podmanagerv1.Launch, inputs *landfallv1.Values, template *spec.Template) error {
	for _, value := range inputs.GetArtifacts() {
		if values.IsAbsent(value) {
			continue
		}
		input, err := values.ParseArtifact(value.Definition)
		if err != nil {
			return err
		}
		if input.Path != "" {
			input.ArtifactLocation = repository.Complete(input.ArtifactLocation, f.location)
			l.InputArtifacts = append(l.InputArtifacts, values.EncodeArtifact(input))
		}
	}
	for _, output := range template.Outputs.Artifacts {
		if output.Path == "" {
			continue
		}
		value, err := f.place(output, fileName(output))
		if err != nil {
			return fmt.Errorf("outputs.artifacts.%s: %w", output.Name, err)
		}
		l.OutputArtifacts = append(l.OutputArtifacts, value)
	}
	if !f.logs {
		return nil
	}
	l.LogArtifacts = map[string]*landfallv1.Artifact{}
	for _, task := range l.Tasks {
		log := spec.Artifact{Name: task.Container + "-logs", Archive: &spec.Archive{None: &struct{}{}}}
		value, err := f.place(log, task.Container+".log")
		if err != nil {
			return fmt.Errorf("archiveLogs: %w", err)
		}
		l.LogArtifacts[task.Container] = value
	}
	return nil
}

// action describes a template that Landfall carries out itself, and is nil for any other.
func (f *folder) action(template *spec.Template) []byte {
	action := spec.Template{HTTP: template.HTTP, Resource: template.Resource, Data: template.Data, Chore: template.Chore}
	if action.Body() == "" {
		return nil
	}
	if data := action.Data; data != nil && data.Source.ArtifactPaths != nil {
		paths := *data.Source.ArtifactPaths
		paths.ArtifactLocation = repository.Complete(paths.ArtifactLocation, f.location)
		action.Data = &spec.Data{Source: spec.DataSource{ArtifactPaths: &paths}, Transformation: data.Transformation}
	}
	action.Outputs = template.Outputs
	return []byte(values.JSON(action))
}

// LogsToCopy finds, among an attempt's outputs, the logs that the collector has put in Landfall's own store
// and that have yet to be copied to the workflow's repository. It also returns the outputs to keep.
func LogsToCopy(reported *landfallv1.Values) (logs []spec.Artifact, outputs *landfallv1.Values) {
	outputs = reported
	for i, value := range reported.GetArtifacts() {
		if !strings.HasSuffix(value.Name, "-logs") {
			continue
		}
		switch log, err := values.ParseArtifact(value.Definition); {
		case err != nil || log.Stored == nil || !repository.Whole(log.WithoutStored()):
		case log.ArtifactGC != nil && log.ArtifactGC.Strategy == spec.OnWorkflowCompletion:
			// A copy might arrive after its deletion, and nothing would read it before.
			log.ArtifactLocation = spec.ArtifactLocation{Stored: log.Stored}
			outputs = proto.CloneOf(outputs)
			outputs.Artifacts[i] = values.EncodeArtifact(log)
		default:
			logs = append(logs, log)
		}
	}
	return logs, outputs
}
