package render

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Objects is a table of Secrets or of ConfigMaps.
func (l Listing) Objects(objects []*landfallv1.ObjectSummary, now time.Time) string {
	rows := [][]line{cells("NAME", "TYPE", "IMMUTABLE", "SAVED", "LABELS", "KEYS")}
	for _, o := range objects {
		rows = append(rows, cells(o.GetName(), cmp.Or(o.GetType(), "-"), strconv.FormatBool(o.GetImmutable()), timeAgo(o.GetSavedAt(), now),
			labels.Set(o.GetLabels()).String(), strings.Join(o.GetKeys(), ", ")))
	}
	return l.text(rows, "TYPE", "IMMUTABLE", "LABELS")
}
