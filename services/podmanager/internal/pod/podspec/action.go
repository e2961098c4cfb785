package podspec

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
)

// Action is a template that the toolbox carries out, as the main container's command.
type Action struct {
	document []byte
	// NeedsOwner says that it makes objects that are to go when their workflow is deleted.
	NeedsOwner bool
}

// addAction comes after the patches, which have no say in the command. The kubelet reads the
// secrets, so no service of ours needs permission to, and no user's program shares their container.
func (b *Built) addAction(launch *podmanagerv1.Launch, toolbox []string) error {
	i := indexOf(b.Pod.Spec.Containers, spec.MainContainer)
	if i < 0 {
		return errors.New("the launch has an action, but its pod has no main container")
	}
	template, err := actionOf(launch)
	if err != nil {
		return err
	}
	b.Action = &Action{NeedsOwner: template.Resource != nil && template.Resource.SetOwnerReference}
	if b.Action.document, err = json.Marshal(template); err != nil {
		return err
	}
	secrets, err := startup.SecretsIn(b.Action.document)
	main := &b.Pod.Spec.Containers[i]
	main.Command, main.Args = slices.Concat(toolbox, []string{startup.ActionCommand}), nil
	for n, ref := range secrets {
		main.Env = append(main.Env, corev1.EnvVar{Name: startup.SecretVariable(n), ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}, Key: ref.Key, Optional: &ref.Optional},
		}})
	}
	return err
}

// actionOf leaves in the template only what the toolbox needs, and says where a manifest will be.
func actionOf(launch *podmanagerv1.Launch) (*spec.Template, error) {
	template := new(spec.Template)
	if err := json.Unmarshal(launch.GetAction(), template); err != nil {
		return nil, fmt.Errorf("the action is malformed: %w", err)
	}
	template.Outputs.Artifacts = nil
	if template.Resource == nil || template.Resource.ManifestFrom == nil || template.Resource.ManifestFrom.Artifact == nil {
		return template, nil
	}
	manifest := template.Resource.ManifestFrom.Artifact
	for _, input := range launch.GetInputArtifacts() {
		if input.GetName() == manifest.Name {
			var staged spec.Artifact
			err := json.Unmarshal([]byte(input.GetDefinition()), &staged)
			*manifest = spec.Artifact{Name: manifest.Name, Path: staged.Path}
			return template, err
		}
	}
	return nil, fmt.Errorf("resource.manifestFrom names the artifact %q, which is not among the inputs", manifest.Name)
}

// Assign gives the action, if there is one, to the main container's task.
func (a *Action) Assign(tasks []*executorv1.Task) {
	for _, task := range tasks {
		if a != nil && task.GetContainer() == spec.MainContainer {
			// The toolbox has nothing to clean up, so only one that has frozen would use a longer grace period.
			task.Action, task.Script, task.GracePeriod = true, a.document, durationpb.New(time.Second)
		}
	}
}
