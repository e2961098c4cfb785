package render

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// TemplateDetails describes one revision of a stored template.
func TemplateDetails(template *landfallv1.Template, s *spec.WorkflowSpec, now time.Time) string {
	names := make([]string, len(s.Templates))
	for i := range s.Templates {
		names[i] = s.Templates[i].Name
	}
	rows := [][]line{
		cells("Name:", template.GetName()),
		cells("Namespace:", template.GetNamespace()),
		cells("Revision:", fmt.Sprint(template.GetRevision())),
		cells("Created:", timeAgo(template.GetCreatedAt(), now)),
		cells("Saved:", timeAgo(template.GetSavedAt(), now)),
		cells("Entrypoint:", s.Entrypoint),
		cells("Templates:", strings.Join(names, ", ")),
	}
	return plainTable(append(withValues(rows), parameters("Parameters:", s.Arguments.Parameters)...))
}

// Templates is a table of stored templates, or of the revisions of one.
func (l Listing) Templates(templates []*landfallv1.Template, now time.Time) string {
	rows := [][]line{cells("NAMESPACE", "NAME", "REVISION", "SAVED", "LABELS")}
	for _, t := range templates {
		rows = append(rows, cells(t.GetNamespace(), t.GetName(), fmt.Sprint(t.GetRevision()), timeAgo(t.GetSavedAt(), now), labels.Set(t.GetLabels()).String()))
	}
	return l.text(rows, "LABELS")
}

// Semaphore gives a semaphore's facts, one a line.
func Semaphore(semaphore *landfallv1.Semaphore) string {
	return plainTable([][]line{
		cells("Key:", semaphore.GetKey()),
		cells("Namespace:", semaphore.GetNamespace()),
		cells("Limit:", fmt.Sprint(semaphore.GetLimit())),
		cells("Holders:", fmt.Sprint(semaphore.GetHolders())),
		cells("Waiters:", fmt.Sprint(semaphore.GetWaiters())),
	})
}
