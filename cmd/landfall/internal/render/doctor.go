package render

import (
	"fmt"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/doctor"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Check is the line for one of the doctor's checks.
func (s Style) Check(what string, passed bool) string {
	ic := icons[landfallv1.Phase_PHASE_FAILED]
	if passed {
		ic = icons[landfallv1.Phase_PHASE_SUCCEEDED]
	}
	return s.paint(ic.color, s.pick(ic.symbol, ic.ascii)) + " " + Clean(what) + "\n"
}

// Diagnosis is the check that a probe did not pass, with the reason and what to do.
func (s Style) Diagnosis(d doctor.Diagnosis, namespace string) string {
	text := s.Check(d.Next.String(), false)
	if d.Reason != "" {
		text += "  why:  " + Clean(d.Reason) + "\n"
	}
	if d.Advice != "" {
		text += "  try:  " + d.Advice + "\n"
	}
	if d.Pod != "" {
		text += Clean(fmt.Sprintf("  look: kubectl -n %[1]s describe pod %[2]s; kubectl -n %[1]s logs %[2]s", namespace, d.Pod)) + "\n"
	}
	return text
}

var severityIcons = map[landfallv1.Severity]icon{
	landfallv1.Severity_SEVERITY_NOTE:    {"•", "-", faint},
	landfallv1.Severity_SEVERITY_WARNING: {"⚠", "!", yellow},
	landfallv1.Severity_SEVERITY_ERROR:   icons[landfallv1.Phase_PHASE_FAILED],
}

// Condition is something that the doctor has seen beside its probe.
func (s Style) Condition(c *landfallv1.Condition) string {
	ic := severityIcons[c.GetSeverity()]
	text := s.paint(ic.color, s.pick(ic.symbol, ic.ascii)) + " " + Clean(c.GetMessage()) + "\n"
	if c.GetAdvice() != "" {
		text += "  try:  " + Clean(c.GetAdvice()) + "\n"
	}
	return text
}
