package recording

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/workflowtest"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// shortestSought is the length from which a Secret's value is looked for inside other text.
const shortestSought = 4

// redactor keeps Secrets out of a recording. A server shows no Secret's value, so it cannot just look for those: it
// distrusts the outputs of each step that could read one, or anything that such a step has left.
type redactor struct {
	secrets []string
	// public is the text of the workflow's templates. What is written there is no secret.
	public, publicWords string
	distrusted          map[*workflowtest.Step]bool
	// standIns are by the values that they replace, so that what was equal stays so.
	standIns map[string]string
}

var mentionsSecret = regexp.MustCompile(`(?i)secret`).MatchString

func encode[T any](value T) string {
	text, _ := expression.JSON(value) // It has been decoded from JSON.
	return text
}

func newRedactor(secrets []string, public string) *redactor {
	x := &redactor{public: public, publicWords: words(public), distrusted: map[*workflowtest.Step]bool{}, standIns: map[string]string{}}
	for _, secret := range secrets {
		if trimmed := strings.TrimSpace(secret); trimmed != "" {
			x.secrets = append(x.secrets, trimmed, strings.Trim(encode(trimmed), `"`))
			x.secrets = append(x.secrets, base64.StdEncoding.EncodeToString([]byte(secret)), base64.StdEncoding.EncodeToString([]byte(trimmed)))
		}
	}
	slices.SortFunc(x.secrets, func(a, b string) int { return len(b) - len(a) })
	return x
}

// distrust finds more steps to distrust, and reports whether it did. The replay, if there has been one, shows which
// steps were given something that comes from a redacted value, however an expression has changed it.
func (r *recorder) distrust(replay map[string]*workflowtest.Step) (more bool) {
	if r.KeepOutputs {
		return false
	}
	x, all := r.redactor, r.workflow.Spec
	defaults := encode(all.TemplateDefaults) + all.PodSpecPatch
	// These say where a Secret may be by the time that a step starts.
	everywhere, inVolumes, inArtifacts, inGlobals := r.PassedEnv, mentionsSecret(encode(all.Volumes)), false, false
	for _, s := range r.steps {
		if body := r.templateOf(s).Body(); !body.InPod() && body != spec.BodySuspend {
			continue
		}
		template, inputs := encode(r.templateOf(s))+defaults, lastInputs(s)
		if patch := r.templateOf(s).PodSpecPatch + defaults; strings.Contains(patch, "{{") { // Its tags may bring in anything.
			template += encode(inputs.GetParameters()) + encode(all.Arguments) + encode(r.Run.Outputs.GetParameters())
		}
		mounts := strings.Contains(template, "volumeMounts")
		exposed := everywhere || mentionsSecret(template) || mounts && inVolumes ||
			inArtifacts && len(inputs.GetArtifacts()) > 0 || inGlobals && strings.Contains(template, "workflow.outputs")
		if again := replay[spell(s.Path, true)]; again != nil && len(x.standIns) > 0 {
			exposed = exposed || !slices.EqualFunc(inputs.GetParameters(), lastInputs(again).GetParameters(), sameParameter)
		}
		if exposed && !x.distrusted[s] {
			x.distrusted[s], more = true, true
		}
		if x.distrusted[s] {
			inVolumes, inArtifacts, inGlobals = inVolumes || mounts, inArtifacts || len(r.templateOf(s).Outputs.Artifacts) > 0, true
			everywhere = everywhere || ptr.Deref(r.templateOf(s).Daemon, false) // Any later step may call it.
		}
	}
	return more
}

func sameParameter(a, b *landfallv1.Parameter) bool { return a.Name == b.Name && a.Value == b.Value }

func (x *redactor) standIn(value string) string {
	if x.standIns[value] == "" {
		x.standIns[value] = fmt.Sprintf("redacted-%d", len(x.standIns)+1)
	}
	return x.standIns[value]
}

// known replaces the values that are known to be secret.
func (x *redactor) known(text string) string {
	for _, secret := range x.secrets {
		if text == secret || len(secret) >= shortestSought && strings.Contains(text, secret) {
			text = strings.ReplaceAll(text, secret, x.standIn(secret))
		}
	}
	return text
}

// output gives what to record of one of a step's outputs.
func (x *redactor) output(s *workflowtest.Step, value string) string {
	if x.distrusted[s] {
		value = x.replaceParts(value)
	}
	return x.known(value)
}

var (
	// harmless is too little to be a secret.
	harmless = regexp.MustCompile(`^(|true|false|null|-?\d{1,3})$`).MatchString
	// jsonToken matches a text, with its colon if it is a key, or a number.
	jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(\s*:)?|-?\d[\d.eE+-]*`)
)

// isPublic takes whole words only, since a secret may happen to be a piece of a longer one.
func (x *redactor) isPublic(part string) bool {
	return harmless(part) || strings.Contains(x.public, part) && strings.Contains(x.publicWords, words(part))
}

var nonWord = regexp.MustCompile(`(\\[nrt]|[^\pL\pN])+`)

// words leaves one space between the words of a text, or of its JSON, and one at each end.
func words(text string) string { return nonWord.ReplaceAllString(" "+text+" ", " ") }

// replaceParts replaces whatever may be secret in a value. JSON keeps its shape, so that a loop over it still works.
func (x *redactor) replaceParts(value string) string {
	if x.isPublic(value) {
		return value
	}
	if !json.Valid([]byte(value)) || !strings.ContainsAny(value, "[{") {
		return x.standIn(value)
	}
	return jsonToken.ReplaceAllStringFunc(value, func(token string) string {
		part, isKey := strings.CutSuffix(token, ":")
		_ = json.Unmarshal([]byte(part), &part) // A number stays as it is.
		if x.isPublic(part) {
			return token
		} else if isKey {
			return encode(x.standIn(part)) + ":"
		}
		return encode(x.standIn(part))
	})
}
