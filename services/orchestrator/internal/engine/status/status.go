// Package status holds the phases of nodes and workflows, and the outcomes with which they end.
package status

import (
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Short names for the phases.
const (
	Unspecified = landfallv1.Phase_PHASE_UNSPECIFIED
	Pending     = landfallv1.Phase_PHASE_PENDING
	Running     = landfallv1.Phase_PHASE_RUNNING
	Succeeded   = landfallv1.Phase_PHASE_SUCCEEDED
	Skipped     = landfallv1.Phase_PHASE_SKIPPED
	Omitted     = landfallv1.Phase_PHASE_OMITTED
	Failed      = landfallv1.Phase_PHASE_FAILED
	Errored     = landfallv1.Phase_PHASE_ERROR
)

// Ended reports whether a phase is final.
func Ended(phase landfallv1.Phase) bool { return phase > Running }

// EndedBadly reports whether a phase is Failed or Error.
func EndedBadly(phase landfallv1.Phase) bool { return phase == Failed || phase == Errored }

// Tolerated reports whether a step's continueOn, which may be nil, covers a phase.
func Tolerated(phase landfallv1.Phase, continueOn *spec.ContinueOn) bool {
	return continueOn != nil && ((phase == Failed && continueOn.Failed) || (phase == Errored && continueOn.Error))
}

// Name is Argo's word for a phase, such as "Succeeded".
func Name(phase landfallv1.Phase) string {
	word := strings.TrimPrefix(phase.String(), "PHASE_")
	return word[:1] + strings.ToLower(word[1:])
}

// Outcome is how a node or a workflow ends.
type Outcome struct {
	Phase   landfallv1.Phase
	Cause   landfallv1.Cause
	Message string
	// BlamedID is the ID of the member that brought it about.
	BlamedID string
}

var Success = Outcome{Phase: Succeeded}

// Because gives a cause its phase: Failed if the work went wrong or was cut short, and Error if
// something around it went wrong. No cause means Success.
func Because(cause landfallv1.Cause, message string) Outcome {
	switch cause {
	case landfallv1.Cause_CAUSE_UNSPECIFIED:
		return Success
	case landfallv1.Cause_CAUSE_EXIT_CODE, landfallv1.Cause_CAUSE_COMMAND_NOT_STARTED,
		landfallv1.Cause_CAUSE_INIT_CONTAINER, landfallv1.Cause_CAUSE_OOM_KILLED,
		landfallv1.Cause_CAUSE_DEADLINE, landfallv1.Cause_CAUSE_CANCELLED,
		landfallv1.Cause_CAUSE_EVICTED, landfallv1.Cause_CAUSE_CHILD_FAILED:
		return Outcome{Phase: Failed, Cause: cause, Message: message}
	default:
		return Outcome{Phase: Errored, Cause: cause, Message: message}
	}
}

// Invalid is the outcome of an error in the manifest, or in what its tags gave.
func Invalid(err error) Outcome { return Because(landfallv1.Cause_CAUSE_INVALID_SPEC, err.Error()) }

// Halted is the outcome of work that was ended early.
func Halted(halt *orchestratorv1.Halt) Outcome {
	return Because(halt.Cause, halt.Message).WithPhase(Failed)
}

func (o Outcome) WithPhase(phase landfallv1.Phase) Outcome {
	o.Phase = phase
	return o
}

// maxMessage keeps a message that quotes users' data from bloating every reply about its node.
const maxMessage = 4096

// Shorten makes a message fit to store: valid UTF-8, and cut with a mark if it is too long.
func Shorten(message string) string {
	if len(message) > maxMessage {
		message = message[:maxMessage] + "…"
	}
	return strings.ToValidUTF8(message, "")
}
