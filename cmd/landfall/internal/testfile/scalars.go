package testfile

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Value is text. A number keeps its spelling, and a list or a mapping stands for its JSON.
type Value string

// UnmarshalJSON takes any value.
func (v *Value) UnmarshalJSON(data []byte) error {
	*v = Value(textOf(data))
	return nil
}

func textOf(data []byte) (text string) {
	if json.Unmarshal(data, &text) != nil {
		return string(data)
	}
	return text
}

// Duration is a time on the virtual clock, such as 90s or 1h30m, or "forever".
type Duration time.Duration

// Forever is the duration of what never ends by itself.
const Forever Duration = math.MaxInt64

func (d Duration) String() string {
	if d == Forever {
		return "forever"
	}
	text := time.Duration(d).String()
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(text)
}

// MarshalJSON gives what UnmarshalJSON takes.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// UnmarshalJSON takes a duration as a workflow has them.
func (d *Duration) UnmarshalJSON(data []byte) error {
	if *d = Forever; textOf(data) == d.String() {
		return nil
	}
	parsed, err := spec.ParseDuration(textOf(data))
	*d = Duration(parsed)
	return err
}

// Time is written as in 2030-01-02T03:04:05Z, or as a date for midnight in UTC.
type Time struct{ time.Time }

// UnmarshalJSON keeps the time's offset from UTC.
func (t *Time) UnmarshalJSON(data []byte) (err error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t.Time, err = time.Parse(layout, textOf(data)); err == nil && t.Year() >= 1970 && t.Year() < 9000 {
			return nil
		}
	}
	return fmt.Errorf("%.60q is not a time since 1970, such as 2030-01-02T03:04:05Z", textOf(data))
}

// Phase is a final phase.
type Phase landfallv1.Phase

func (p Phase) String() string { return argojson.Phase(landfallv1.Phase(p)) }

// Phases are those that a test can name.
func Phases() (all []Phase) {
	for p := landfallv1.Phase_PHASE_SUCCEEDED; p <= landfallv1.Phase_PHASE_ERROR; p++ {
		all = append(all, Phase(p))
	}
	return all
}

// MarshalJSON gives Argo's word.
func (p Phase) MarshalJSON() ([]byte, error) { return json.Marshal(p.String()) }

// UnmarshalJSON takes Argo's word.
func (p *Phase) UnmarshalJSON(data []byte) (err error) {
	*p, err = oneOf(textOf(data), "final phase", Phases())
	return err
}

// Cause is why something ends badly.
type Cause landfallv1.Cause

func (c Cause) String() string {
	if c == 0 {
		return "none"
	}
	var name strings.Builder
	for word := range strings.SplitSeq(strings.TrimPrefix(landfallv1.Cause(c).String(), "CAUSE_"), "_") {
		if word != "OOM" && word != "OS" {
			word = word[:1] + strings.ToLower(word[1:])
		}
		name.WriteString(word)
	}
	return name.String()
}

// Causes are those that a test can name.
func Causes() (all []Cause) {
	for c := 1; c < len(landfallv1.Cause_name); c++ {
		all = append(all, Cause(c)) //nolint:gosec // there are few
	}
	return all
}

// MarshalJSON gives a name such as OOMKilled.
func (c Cause) MarshalJSON() ([]byte, error) { return json.Marshal(c.String()) }

// UnmarshalJSON takes OOMKilled, the API's OOM_KILLED, and the "oom killed" of `landfall why`.
func (c *Cause) UnmarshalJSON(data []byte) (err error) {
	*c, err = oneOf(textOf(data), "cause", Causes())
	return err
}

// oneOf ignores case, and what separates words.
func oneOf[T fmt.Stringer](text, what string, all []T) (none T, _ error) {
	var names []string
	for _, one := range all {
		if strings.EqualFold(strings.NewReplacer("_", "", "-", "", " ", "").Replace(text), one.String()) {
			return one, nil
		}
		names = append(names, one.String())
	}
	fix := spec.Suggest(text, slices.Values(names))
	if fix == "" {
		fix = "write one of " + strings.Join(names, ", ")
	}
	return none, fmt.Errorf("%.60q is no %s (%s)", text, what, fix)
}
