package templates

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Filter chooses templates.
type Filter struct {
	Namespace string
	// AllNamespaces stands for every namespace but the empty one.
	AllNamespaces bool
	Labels        labels.Selector
	// After is the last of the previous page.
	After Key
	Limit int
}

// List returns the newest revision of each template that the filter chooses, by namespace and name.
func List(r database.Reader, filter Filter) ([]*landfallv1.Template, error) {
	const batchSize = 500
	where, namespace := `t.namespace = $1`, filter.Namespace
	if filter.AllNamespaces {
		where, namespace = `t.namespace <> $1`, ""
	}
	var chosen []*landfallv1.Template
	for after := filter.After; ; {
		batch, err := database.All(r, database.Message[landfallv1.Template], `
			SELECT summary FROM orchestrator_templates t JOIN orchestrator_template_revisions USING (namespace, name, revision)
			WHERE `+where+` AND (t.namespace, t.name) > ($2, $3) ORDER BY t.namespace, t.name LIMIT $4`,
			namespace, after.Namespace, after.Name, batchSize)
		for _, template := range batch {
			after = Key{template.Namespace, template.Name}
			if filter.Labels.Matches(labels.Set(template.Labels)) && len(chosen) < filter.Limit {
				chosen = append(chosen, template)
			}
		}
		if len(batch) < batchSize || len(chosen) == filter.Limit {
			return chosen, err
		}
	}
}

// History returns up to limit of a template's revisions whose numbers are below before, newest first.
func History(r database.Reader, key Key, before int64, limit int) ([]*landfallv1.Template, error) {
	if !key.Possible() {
		return nil, nil
	}
	return database.All(r, database.Message[landfallv1.Template], `
		SELECT summary FROM orchestrator_template_revisions WHERE namespace = $1 AND name = $2 AND revision < $3
		ORDER BY revision DESC LIMIT $4`, key.Namespace, key.Name, before, limit)
}
