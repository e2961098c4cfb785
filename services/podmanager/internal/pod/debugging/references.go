package debugging

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-workflows/landfall/executor/startup"
	"github.com/landfall-workflows/landfall/pkg/spec"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/pod/kubelet"
)

const (
	secret    = "Secret"
	configMap = "ConfigMap"
)

type reference struct{ kind, name string }

// lookup is what came of asking for an object. Its keys are nil if there is none.
type lookup struct {
	keys map[string]bool
	err  error
}

// references asks once for each Secret and ConfigMap that the step names, and for no other. It makes
// optional the references that cannot be followed.
type references struct {
	*Plan
	source     kubelet.Objects
	found      map[reference]lookup
	setsLimits bool
}

func keySet(binary map[string][]byte, text map[string]string) map[string]bool {
	keys := map[string]bool{}
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(binary)), maps.Keys(text)) {
		keys[key] = true
	}
	return keys
}

func (r references) lookUp(ref reference) (l lookup) {
	if known, asked := r.found[ref]; asked {
		return known
	}
	if ref.kind == secret {
		var found *corev1.Secret
		if found, l.err = r.source.Secret(r.pod.Namespace, ref.name); found != nil {
			r.Secrets, l.keys = append(r.Secrets, *found), keySet(found.Data, found.StringData)
		}
	} else {
		var found *corev1.ConfigMap
		if found, l.err = r.source.ConfigMap(r.pod.Namespace, ref.name); found != nil {
			r.ConfigMaps, l.keys = append(r.ConfigMaps, *found), keySet(found.BinaryData, found.Data)
		}
	}
	r.found[ref] = l
	return l
}

// whyNot is empty if an object has the keys, or if it is known that the step could do without them.
func (r references) whyNot(ref reference, optional bool, keys ...string) string {
	l := r.lookUp(ref)
	lacking := slices.IndexFunc(keys, func(key string) bool { return !l.keys[key] })
	switch {
	case l.err != nil:
		r.LacksObjects = true
		return fmt.Sprintf("%s %q %v", ref.kind, ref.name, l.err)
	case optional || l.keys != nil && lacking < 0:
		return ""
	case l.keys == nil:
		r.LacksObjects = true
		return fmt.Sprintf("%s %q does not exist", ref.kind, ref.name)
	}
	return fmt.Sprintf("%s %q has no key %q", ref.kind, ref.name, keys[lacking])
}

func (r references) check(what string, ref reference, optional **bool, keys ...string) {
	if why := r.whyNot(ref, *optional != nil && **optional, keys...); why != "" {
		r.miss("%s: %s", what, why)
		*optional = new(true)
	}
}

func (r references) inPod() {
	for _, c := range r.containers() {
		r.inEnv(c)
	}
	for i := range r.pod.Spec.Volumes {
		v := &r.pod.Spec.Volumes[i]
		if projected := kubelet.AsProjected(v.VolumeSource); projected != nil {
			v.VolumeSource = corev1.VolumeSource{Projected: projected}
			r.inVolume(v.Name, projected)
		}
	}
	// The user's own logins may do as well.
	r.pod.Spec.ImagePullSecrets = slices.DeleteFunc(r.pod.Spec.ImagePullSecrets, func(ref corev1.LocalObjectReference) bool {
		return r.lookUp(reference{secret, ref.Name}).keys == nil
	})
}

func (r references) inEnv(c *corev1.Container) {
	where := ""
	if c.Name != r.Container {
		where = " of " + c.Name
	}
	for _, from := range c.EnvFrom {
		if ref := from.SecretRef; ref != nil {
			r.check("envFrom"+where, reference{secret, ref.Name}, &ref.Optional)
		} else if ref := from.ConfigMapRef; ref != nil {
			r.check("envFrom"+where, reference{configMap, ref.Name}, &ref.Optional)
		}
	}
	c.Env = slices.DeleteFunc(c.Env, func(v corev1.EnvVar) bool {
		switch what, from := "$"+v.Name+where, v.ValueFrom; {
		case from == nil || from.FieldRef != nil:
		case from.SecretKeyRef != nil:
			r.check(what, reference{secret, from.SecretKeyRef.Name}, &from.SecretKeyRef.Optional, from.SecretKeyRef.Key)
		case from.ConfigMapKeyRef != nil:
			r.check(what, reference{configMap, from.ConfigMapKeyRef.Name}, &from.ConfigMapKeyRef.Optional, from.ConfigMapKeyRef.Key)
		case from.ResourceFieldRef == nil || !r.setsLimits:
			r.miss("%s: its valueFrom cannot be worked out here", what)
			return true
		}
		return false
	})
}

func (r references) inVolume(name string, volume *corev1.ProjectedVolumeSource) {
	what := "the files of " + r.describeVolume(name)
	keysOf := func(items []corev1.KeyToPath) (keys []string) {
		for _, item := range items {
			keys = append(keys, item.Key)
		}
		return keys
	}
	readsLimits := func(file corev1.DownwardAPIVolumeFile) bool { return file.FieldRef == nil }
	volume.Sources = slices.DeleteFunc(volume.Sources, func(from corev1.VolumeProjection) bool {
		switch {
		case from.Secret != nil:
			r.check(what, reference{secret, from.Secret.Name}, &from.Secret.Optional, keysOf(from.Secret.Items)...)
		case from.ConfigMap != nil:
			r.check(what, reference{configMap, from.ConfigMap.Name}, &from.ConfigMap.Optional, keysOf(from.ConfigMap.Items)...)
		case from.DownwardAPI == nil || !r.setsLimits && slices.ContainsFunc(from.DownwardAPI.Items, readsLimits):
			r.miss("%s: only a cluster can project them", what)
			return true
		}
		return false
	})
}

// inInputs fills Inputs. Those that the caller supplies are given a key in Landfall's own store.
func (r references) inInputs(supplied []string) error {
	var all []string
	for _, value := range r.step.GetInputArtifacts() {
		var input spec.Artifact
		if err := json.Unmarshal([]byte(value.GetDefinition()), &input); err != nil {
			return fmt.Errorf("input artifact %q: %w", value.GetName(), err)
		}
		var needs []startup.SecretRef
		if input.Name, all = value.GetName(), append(all, value.GetName()); slices.Contains(supplied, input.Name) {
			input.ArtifactLocation, input.Archive = spec.ArtifactLocation{Stored: &spec.StoredArtifact{Key: "supplied/" + input.Name}}, nil
		} else if input.Stored == nil {
			needs, _ = startup.SecretsIn([]byte(value.GetDefinition())) // It is JSON.
		}
		r.Inputs = append(r.Inputs, input)
		for _, ref := range needs {
			if why := r.whyNot(reference{secret, ref.Name}, ref.Optional, ref.Key); why != "" && !ref.Optional {
				r.DropInput(input.Name, why)
			}
		}
	}
	for _, name := range supplied {
		if !slices.Contains(all, name) {
			return fmt.Errorf("the step has no input artifact %q with a path, but %q", name, all)
		}
	}
	return nil
}
