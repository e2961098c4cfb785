package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/repository"
)

// shelf gives the artifacts of one pod their whole locations.
type shelf struct {
	folder spec.ArtifactLocation
	logs   bool
	gc     *spec.ArtifactGC
	taken  map[string]bool
	// named is set if the template names the folder. Otherwise, unnamed gathers the keys that are made up
	// for outputs in Landfall's own store.
	named   bool
	unnamed []string
}

// shelfFor takes a template with its tags replaced.
func (r *Run) shelfFor(template *spec.Template, scope expression.Scope) (*shelf, error) {
	var repo repository.Repository
	err := json.Unmarshal([]byte(cmp.Or(r.record.Repository, "{}")), &repo)
	if err != nil {
		return nil, err
	}
	s := &shelf{taken: map[string]bool{}}
	if s.folder, err = expression.SubstituteAll(repo.Folder(), "the artifact repository", scope); err != nil {
		return nil, err
	}
	logs := r.plan.spec.ArchiveLogs
	if own := template.ArchiveLocation; own != nil {
		logs = cmp.Or(own.ArchiveLogs, logs)
		if repository.Named(*own) {
			s.folder, s.named = repository.Complete(*own, s.folder), true
		}
	}
	s.logs = (isTrue(repo.ArchiveLogs) || isTrue(logs)) && template.Chore == nil // Cleaning up leaves nothing new.
	if gc := r.plan.spec.ArtifactGC; gc != nil {
		s.gc, err = expression.SubstituteAll(&gc.ArtifactGC, "spec.artifactGC", scope)
	}
	return s, err
}

// shelve puts an output under its own key, or else in the pod's folder.
func (s *shelf) shelve(output spec.Artifact, file string) (*landfallv1.Artifact, error) {
	var err error
	if repository.Named(output.ArtifactLocation) {
		output.ArtifactLocation = repository.Complete(output.ArtifactLocation, s.folder)
	} else {
		if s.taken[file] {
			file = output.Name + "/" + file
		}
		s.taken[file] = true
		output.ArtifactLocation, err = repository.Below(s.folder, file)
		if stored := output.Stored; err == nil && stored != nil && !s.named {
			s.unnamed = append(s.unnamed, stored.Key)
		}
	}
	if own := output.ArtifactGC; own == nil {
		output.ArtifactGC = s.gc
	} else if s.gc != nil {
		output.ArtifactGC = &spec.ArtifactGC{
			Strategy: cmp.Or(own.Strategy, s.gc.Strategy), PodMetadata: cmp.Or(own.PodMetadata, s.gc.PodMetadata),
			ServiceAccountName: cmp.Or(own.ServiceAccountName, s.gc.ServiceAccountName),
		}
	}
	return artifactValue(output), err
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

// fill adds a node's inputs, and its template's outputs and logs, to a launch that has its tasks.
func (s *shelf) fill(launch *podmanagerv1.Launch, n *node, template *spec.Template) error {
	for _, value := range n.Inputs.GetArtifacts() {
		if isAbsent(value) {
			continue
		}
		input, err := parseArtifact(value.Definition)
		if err != nil {
			return err
		}
		if input.Path != "" {
			input.ArtifactLocation = repository.Complete(input.ArtifactLocation, s.folder)
			launch.InputArtifacts = append(launch.InputArtifacts, artifactValue(input))
		}
	}
	for _, output := range template.Outputs.Artifacts {
		if output.Path == "" {
			continue
		}
		value, err := s.shelve(output, fileName(output))
		if err != nil {
			return fmt.Errorf("outputs.artifacts.%s: %w", output.Name, err)
		}
		launch.OutputArtifacts = append(launch.OutputArtifacts, value)
	}
	if !s.logs {
		return nil
	}
	launch.LogArtifacts = map[string]*landfallv1.Artifact{}
	for _, task := range launch.Tasks {
		log := spec.Artifact{Name: task.Container + "-logs", Archive: &spec.Archive{None: &struct{}{}}}
		value, err := s.shelve(log, task.Container+".log")
		if err != nil {
			return fmt.Errorf("archiveLogs: %w", err)
		}
		launch.LogArtifacts[task.Container] = value
	}
	return nil
}

// action describes a template that Landfall carries out itself, and is nil for any other.
func (s *shelf) action(template *spec.Template) []byte {
	action := spec.Template{HTTP: template.HTTP, Resource: template.Resource, Data: template.Data, Chore: template.Chore}
	if action.Body() == "" {
		return nil
	}
	if data := action.Data; data != nil && data.Source.ArtifactPaths != nil {
		paths := *data.Source.ArtifactPaths
		paths.ArtifactLocation = repository.Complete(paths.ArtifactLocation, s.folder)
		action.Data = &spec.Data{Source: spec.DataSource{ArtifactPaths: &paths}, Transformation: data.Transformation}
	}
	action.Outputs = template.Outputs
	return []byte(toJSON(action))
}
