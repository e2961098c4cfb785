package fingerprint

import (
	"bytes"
	"regexp"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// ownIdentity matches the fields of the downward API that differ between any two pods, or that hold one which does.
var ownIdentity = regexp.MustCompile(`fieldPath\W+metadata\.(name|uid|labels|annotations)[^[s]`)

// OfWork is [Of] for comparing runs of different names. A pod's labels and annotations count only if it can read
// them, and a pod that reads its own identity is like no other. run is the UID of the step's workflow.
func OfWork(step Step, run string) Fingerprint {
	whole := encode(step)
	if !bytes.Contains(whole, []byte("fieldPath")) {
		step.Template.Metadata, step.Shared.PodMetadata = spec.Metadata{}, nil
	}
	f := Of(step)
	if ownName.Match(whole) {
		f[ownNamePart] = digest([]byte(step.Workflow))
	}
	if ownIdentity.Match(whole) {
		f["its pod's identity, which it reads"] = digest([]byte(run))
	}
	return f
}

// Set adds a part.
func (f Fingerprint) Set(part, content string) { f[part] = digest([]byte(content)) }
