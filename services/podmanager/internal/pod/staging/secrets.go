package staging

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

const secretsVolume = "landfall-secrets"

// addSecrets has the kubelet read the secrets, so no service of ours needs permission to.
func (p *plan) addSecrets() error {
	needed := make(map[string]startup.SecretRef)
	for _, m := range p.mains {
		work := m.task.GetArtifacts()
		for _, t := range slices.Concat(work.GetInputs(), work.GetOutputs(), []*executorv1.Transfer{work.GetLog()}) {
			if !needsToolbox(t) {
				continue
			}
			p.stage.Toolbox = p.stage.Toolbox || !t.GetStaged()
			refs, err := startup.SecretsIn([]byte(t.GetArtifact().GetDefinition()))
			if err != nil {
				return err
			}
			for _, ref := range refs {
				if other, ok := needed[ref.String()]; !ok || other.Optional {
					needed[ref.String()] = ref
				}
			}
		}
	}
	if len(needed) == 0 {
		return nil
	}
	volume := &corev1.ProjectedVolumeSource{}
	for _, file := range slices.Sorted(maps.Keys(needed)) {
		ref := needed[file]
		volume.Sources = append(volume.Sources, corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name},
			Items:                []corev1.KeyToPath{{Key: ref.Key, Path: file}},
			Optional:             &ref.Optional,
		}})
	}
	p.stage.Secrets = p.mountForStage(corev1.VolumeMount{Name: secretsVolume, ReadOnly: true})
	return p.addVolume(secretsVolume, corev1.VolumeSource{Projected: volume})
}
