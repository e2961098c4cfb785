// Package overlap decides whether a cron slot starts its run. It does no I/O.
package overlap

import (
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
)

// Cron is what is known of a cron workflow, in the transaction that decides.
type Cron struct {
	Forgotten bool
	// The verdicts of the slots in this span, ends included, are gone. Both are zero for none.
	PrunedFrom, PrunedThrough time.Time
	// Open are the runs of the slot's lane that have not ended.
	Open []Run
}

// Run is the run of a slot.
type Run struct {
	UID, Name string
	Instant   time.Time
}

// IsFinal reports whether a stored verdict, which may be nil, is the answer to a request.
func IsFinal(verdict *orchestratorv1.Verdict, request *orchestratorv1.StartSlotRequest) bool {
	return verdict != nil && (verdict.Kind == orchestratorv1.VerdictKind_VERDICT_KIND_STARTED || request.Round <= verdict.Round)
}

// Decide returns a slot's verdict, or nil if it is to wait. If it starts, the runs returned are to be terminated.
func Decide(request *orchestratorv1.StartSlotRequest, cron Cron, now time.Time) (*orchestratorv1.Verdict, []Run) {
	instant := request.Slot.Instant.AsTime()
	later := slices.IndexFunc(cron.Open, func(run Run) bool { return !run.Instant.Before(instant) })
	forbidden := request.Overlap == orchestratorv1.Overlap_OVERLAP_FORBID && len(cron.Open) > 0
	replacing := request.Overlap == orchestratorv1.Overlap_OVERLAP_REPLACE
	late := request.Deadline != nil && now.After(request.Deadline.AsTime())
	switch {
	case cron.Closed(instant):
		return Missed("its cron workflow was deleted, or its place in the ledger was pruned"), nil
	case forbidden && !late && request.WaitUntil != nil && now.Before(request.WaitUntil.AsTime()):
		return nil, nil
	case forbidden:
		return skipped("concurrencyPolicy is Forbid, and " + cron.Open[0].Name + " had not ended"), nil
	case late:
		return Missed("it could not be started by its deadline, " + request.Deadline.AsTime().Format(time.RFC3339)), nil
	case replacing && later >= 0:
		return skipped("concurrencyPolicy is Replace, and " + cron.Open[later].Name + ", of a later slot, had started"), nil
	}
	verdict := &orchestratorv1.Verdict{Kind: orchestratorv1.VerdictKind_VERDICT_KIND_STARTED}
	if !replacing {
		return verdict, nil
	}
	for _, run := range cron.Open {
		verdict.Replaced = append(verdict.Replaced, timestamppb.New(run.Instant))
	}
	return verdict, cron.Open
}

// Closed reports whether a slot can never start, and so needs no stored verdict.
func (c Cron) Closed(instant time.Time) bool {
	return c.Forgotten || (!c.PrunedThrough.IsZero() && !instant.Before(c.PrunedFrom) && !instant.After(c.PrunedThrough))
}

// Missed is the verdict of a slot that should have run.
func Missed(reason string) *orchestratorv1.Verdict {
	return &orchestratorv1.Verdict{Kind: orchestratorv1.VerdictKind_VERDICT_KIND_MISSED, Reason: reason}
}

func skipped(reason string) *orchestratorv1.Verdict {
	return &orchestratorv1.Verdict{Kind: orchestratorv1.VerdictKind_VERDICT_KIND_SKIPPED, Reason: reason}
}
