package attempt

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	second = after(time.Second)
	minute = after(time.Minute)
	year   = 365 * 24 * 60 * minute
)

// Each case also shows that the attempt is open until its last event.
func TestEndings(t *testing.T) {
	main, side := claim("main"), claim("side")
	succeed, fail := report("main", causeNone, 0), report("main", causeExitCode, 1)
	interrupt, cancel := report("main", causeInterrupted, 0), Cancel{Cause: causeLate, Message: "too slow"}
	pullFails, pulls := pod(blocked, causeImage), pod(preparing, 0)
	for name, c := range map[string]struct {
		events  []Event
		cause   landfallv1.Cause
		message string
	}{
		"success, with a sidecar that never claims": {[]Event{main, year, succeed}, causeNone, ""},
		"failure":                               {[]Event{main, fail}, causeExitCode, "main reported"},
		"silence":                               {[]Event{main, Tick{Silent: []string{"main"}}}, causeNodeLost, "main: its executor was silent for 45s"},
		"no pod is ever seen":                   {[]Event{299 * second, second}, causeNodeLost, "pod-manager"},
		"the pod never starts":                  {[]Event{pod(queued, 0), year, pod(starting, 0), 299 * second, second}, causeNodeLost, "did not start"},
		"the executor never calls":              {[]Event{pulls, year, pod(running, 0), 299 * second, second}, causeUnreachable, "never reached"},
		"only the sidecar calls":                {[]Event{pod(running, 0), side, 5 * minute}, causeUnreachable, "never reached"},
		"a repeat is no progress":               {[]Event{pod(starting, 0), 4 * minute, pod(starting, 0), minute}, causeNodeLost, "did not start"},
		"a stale observation lifts no deadline": {[]Event{pod(running, 0), 4 * minute, pulls, pod(queued, 0), minute}, causeUnreachable, "never reached"},
		"blocked":                               {[]Event{pullFails, 899 * second, second}, causeImage, "pod said (the pod was blocked for 15m0s)"},
		"flapping":                              {[]Event{pullFails, 7 * minute, pulls, minute, pullFails, 7 * minute}, causeImage, "pod said"},
		"a long pull costs a minute":            {[]Event{pullFails, minute, pulls, 20 * minute, pullFails, 779 * second, second}, causeImage, "pod said"},
		"a new cause after long work":           {[]Event{pod(blocked, causeStartBlocked), pulls, year, pullFails, 14 * minute, minute}, causeImage, "pod said"},
		"dead":                                  {[]Event{main, pod(dead, causePodDeleted)}, causePodDeleted, "pod said"},
		"dead with no cause":                    {[]Event{main, pod(dead, 0)}, causeExecutorLost, "pod said"},
		"killed with its evicted pod":           {[]Event{main, pod(dead, causeEvicted, exit("main", causeExecutorLost, 137))}, causeEvicted, "pod said"},
		"out of memory":                         {[]Event{main, pod(running, 0, exit("main", causeOOM, 137))}, causeOOM, "main: died"},
		"exit 0 with no report":                 {[]Event{main, pod(dead, 0, exit("main", 0, 0))}, causeExecutorLost, "main: died"},
		"leaving before the claim":              {[]Event{pod(leaving, causeEvicted)}, causeEvicted, "pod said"},
		"leaving, then interrupted":             {[]Event{main, pod(leaving, causeEvicted), pod(running, 0), interrupt}, causeEvicted, "pod said"},
		"leaving, then gone":                    {[]Event{main, pod(leaving, causeEvicted), pod(dead, causePodDeleted)}, causeEvicted, "pod said"},
		"leaving, but finished in time":         {[]Event{main, pod(leaving, causePodDeleted), succeed}, causeNone, ""},
		"leaving for ever":                      {[]Event{main, pod(leaving, causePodDeleted), 39 * second, second}, causePodDeleted, "pod said"},
		"interrupted, then evicted":             {[]Event{main, interrupt, after(9 * time.Second), pod(leaving, causeEvicted)}, causeEvicted, "pod said"},
		"interrupted from outside":              {[]Event{main, interrupt, after(9 * time.Second), second}, causeInterrupted, "main reported"},
		"interrupted, and the pod says why":     {[]Event{main, pod(leaving, causeInterrupted), interrupt}, causeInterrupted, "pod said"},
		"interrupted, and the pod ends":         {[]Event{main, interrupt, pod(dead, causeExecutorLost)}, causeInterrupted, "main reported"},
		"cancelled before the claim":            {[]Event{cancel}, causeLate, "too slow"},
		"cancelled work never succeeds":         {[]Event{main, cancel, Cancel{}, succeed}, causeLate, "too slow"},
		"cancelled, with no report":             {[]Event{main, cancel, 39 * second, cancel, pod(leaving, 0), second}, causeLate, "too slow"},
		"a sidecar fails after the main":        {[]Event{main, side, succeed, report("side", causeExitCode, 1)}, causeExitCode, "side reported"},
		"a sidecar fails as it stops":           {[]Event{main, side, succeed, report("side", causeCancelled, 2)}, causeExitCode, "side: Error (exit code 2)"},
		"a sidecar is stopped":                  {[]Event{main, side, succeed, report("side", causeCancelled, 143)}, causeNone, ""},
		"a sidecar is stopped on Windows":       {[]Event{main, side, succeed, report("side", causeCancelled, 0xC000013A)}, causeNone, ""},
		"a sidecar fails before the main":       {[]Event{main, side, report("side", causeExitCode, 1), succeed}, causeExitCode, "side reported"},
		"a sidecar is terminated early":         {[]Event{main, side, report("side", causeExitCode, 143), succeed}, causeNone, ""},
		"a sidecar's executor crashes":          {[]Event{main, side, pod(running, 0, exit("side", 0, 2)), succeed}, causeExecutorLost, "side: died"},
		"the main's failure comes first":        {[]Event{main, side, report("side", causeExitCode, 1), fail}, causeExitCode, "main reported"},
		"a sidecar never stops":                 {[]Event{main, side, succeed, 39 * second, second}, causeNone, ""},
		"a stopping sidecar falls silent":       {[]Event{main, side, succeed, Tick{Silent: []string{"side"}}}, causeNone, ""},
		"the pod goes after the main ends":      {[]Event{main, side, succeed, pod(dead, causePodDeleted, exit("main", 0, 0))}, causeNone, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got := play(t, opened(), c.events...).Ending
			if got == nil || got.Cause != c.cause || !strings.Contains(got.Message, c.message) {
				t.Errorf("ending = %v, want %v with %q", got, c.cause, c.message)
			}
		})
	}
}

func TestPendingTimeoutLiftsTheLimitOnABlockedPod(t *testing.T) {
	s := opened()
	s.HasPendingTimeout = true
	wait := play(t, s, pod(blocked, causeImage), year).Snapshot().GetWait()
	if wait.GetReason() != landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED || wait.GetUntil() != nil {
		t.Errorf("wait = %v", wait)
	}
}

func TestNothingRunsOutForOneLeaseAfterAGap(t *testing.T) {
	for name, events := range map[string][]Event{
		"lease":          {claim("main")},
		"claim deadline": {pod(starting, 0)},
		"blocked pod":    {pod(blocked, causeImage)},
		"stop deadline":  {claim("main"), Cancel{}},
	} {
		t.Run(name, func(t *testing.T) {
			tick := Tick{ResumedAt: epoch.Add(time.Hour), Silent: []string{"main"}}
			end := tick.ResumedAt.Add(limits.Lease)
			s, _ := play(t, opened(), events...).Apply(tick, end.Add(-time.Millisecond))
			if due := s.Due(); s.Ended() || !due.IsZero() && !due.Equal(end) {
				t.Fatalf("within the lease: %v", s.Snapshot())
			}
			if s, _ = s.Apply(tick, end); !s.Ended() {
				t.Errorf("after the lease: %v", s.Snapshot())
			}
		})
	}
}

func TestAfterAGapALongLeaseHoldsItselfAndNoDeadline(t *testing.T) {
	long := opened()
	long.Lease = durationpb.New(time.Hour)
	tick := Tick{ResumedAt: epoch.Add(2 * time.Hour), Silent: []string{"main"}}
	usualEnd := tick.ResumedAt.Add(limits.Lease)
	if s, _ := play(t, long, claim("main")).Apply(tick, usualEnd); s.Ended() {
		t.Errorf("a silent attempt: %v", s.Snapshot())
	}
	if s, _ := play(t, long, claim("main"), Cancel{}).Apply(tick, usualEnd); !s.Ended() {
		t.Errorf("a stopping attempt: %v", s.Snapshot())
	}
}

func TestWhoIsRefused(t *testing.T) {
	main, done := claim("main"), report("main", causeNone, 0)
	for name, c := range map[string]struct {
		before []Event
		event  Event
		want   error
	}{
		"a wrong token":               {nil, claimAs("main", "other", "nonce"), ErrDenied},
		"an unknown container":        {nil, claim("other"), ErrDenied},
		"a repeated claim":            {[]Event{main, Cancel{}}, main, nil},
		"a second process":            {[]Event{main}, claimAs("main", "token", "other"), ErrClaimed},
		"a claim after the ending":    {[]Event{main, done}, main, ErrEnded},
		"a claim after a cancel":      {[]Event{claim("side"), Cancel{}}, main, ErrEnded},
		"a claim in a leaving pod":    {[]Event{main, pod(leaving, 0)}, claim("side"), ErrEnded},
		"a report with no claim":      {nil, done, ErrDenied},
		"a repeated report":           {[]Event{main, done}, report("main", causeExitCode, 1), nil},
		"a report after the pod died": {[]Event{main, pod(dead, 0)}, done, ErrEnded},
	} {
		t.Run(name, func(t *testing.T) {
			s := play(t, opened(), c.before...)
			next, err := s.Apply(c.event, epoch)
			if !errors.Is(err, c.want) || next.Version != s.Version {
				t.Errorf("error = %v, want %v; snapshot = %v", err, c.want, next.Snapshot())
			}
		})
	}
}

func TestAnExitWithNoReportGivesItsCode(t *testing.T) {
	s := play(t, opened(), claim("main"), pod(running, 0, exit("main", causeOOM, 137)))
	if code := s.Ending.GetOutputs().GetExitCode(); code != 137 {
		t.Errorf("exit code = %d", code)
	}
}

func TestEventsInAnyOrderLeaveAnEndingOrABoundedWait(t *testing.T) {
	events := []Event{
		claim("main"), claim("main"), claim("side"), Cancel{}, Tick{}, Tick{Silent: []string{"side"}},
		report("main", causeNone, 0), report("main", causeInterrupted, 0), report("side", causeExitCode, 1),
		pod(queued, 0), pod(starting, 0), pod(preparing, 0), pod(blocked, causeImage), pod(running, 0), pod(leaving, 0), pod(dead, 0),
		pod(running, 0, exit("main", 0, 0)), pod(running, 0, exit("side", causeOOM, 137)), Observation{},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		s, now := opened(), epoch
		for range 8 {
			now = now.Add(time.Duration(random.IntN(60)) * time.Second)
			next, _ := s.Apply(events[random.IntN(len(events))], now)
			checkStep(t, s, next)
			s = next
			if due := s.Due(); !due.IsZero() {
				if expired, _ := s.Apply(Tick{}, due); !expired.Ended() {
					t.Fatalf("still open when due: %v", s.Attempt)
				}
			} else if !s.Ended() && len(s.Leases()) == 0 && s.stage() != queued && s.stage() != preparing {
				t.Fatalf("neither timer nor lease: %v", s.Attempt)
			}
			if s.Ended() && s.Ending.Cause == causeNone && s.container("main").GetReport() == nil {
				t.Fatalf("success with no report: %v", s.Attempt)
			}
		}
	}
}
