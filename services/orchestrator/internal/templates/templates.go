// Package templates owns the stored templates: each WorkflowTemplate and ClusterWorkflowTemplate,
// with its numbered revisions. A revision never changes.
package templates

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Key names a stored template. A ClusterWorkflowTemplate has no namespace.
type Key struct{ Namespace, Name string }

// String is for messages.
func (k Key) String() string {
	if k.Namespace == "" {
		return definition.Ref{Name: k.Name, ClusterScope: true}.String()
	}
	return fmt.Sprintf("%s in namespace %q", definition.Ref{Name: k.Name}, k.Namespace)
}

// Valid reports whether a template could have that name. The database may reject others.
func (k Key) Valid() bool { return len(validation.IsDNS1123Subdomain(k.Name)) == 0 }

// Revision is one saved state of a template.
type Revision struct {
	Summary *landfallv1.Template
	// Manifest is JSON.
	Manifest []byte
}

// Versioned returns the manifest with the revision's number as its resourceVersion, for an update to carry.
func (r Revision) Versioned() (string, error) {
	var manifest spec.Workflow
	if err := json.Unmarshal(r.Manifest, &manifest); err != nil {
		return "", err
	}
	manifest.ResourceVersion = r.resourceVersion()
	encoded, err := json.Marshal(&manifest)
	return string(encoded), err
}

func (r Revision) resourceVersion() string { return strconv.FormatInt(r.Summary.Revision, 10) }

// Get returns a revision, or the newest for the number 0.
func Get(r database.Reader, key Key, number int64) (Revision, error) {
	if !key.Valid() {
		return Revision{}, definition.ErrNotFound
	}
	const from = `SELECT summary, manifest FROM orchestrator_template_revisions WHERE namespace = $1 AND name = $2`
	row := r.Get(from+` ORDER BY revision DESC LIMIT 1`, key.Namespace, key.Name)
	if number != 0 {
		row = r.Get(from+` AND revision = $3`, key.Namespace, key.Name, number)
	}
	revision := Revision{Summary: &landfallv1.Template{}}
	err := row.Scan(revision.Summary, &revision.Manifest)
	if errors.Is(err, database.ErrNoRows) {
		err = definition.ErrNotFound
	}
	return revision, err
}

// Source returns the templates that a workflow of the namespace may use.
func Source(db *database.DB, namespace string) definition.Source {
	return func(ctx context.Context, ref definition.Ref) (*definition.Revision, error) {
		key := Key{Name: ref.Name}
		if !ref.ClusterScope {
			if key.Namespace = namespace; namespace == "" {
				return nil, definition.ErrNotFound
			}
		}
		revision, err := Get(db.Read(ctx), key, 0)
		if err != nil {
			return nil, err
		}
		var manifest spec.Workflow
		if err := json.Unmarshal(revision.Manifest, &manifest); err != nil {
			return nil, fmt.Errorf("decode %s: %w", key, err)
		}
		return &definition.Revision{Number: revision.Summary.Revision, Spec: &manifest.Spec}, nil
	}
}

// Delete removes every revision of a template.
func Delete(tx *database.Tx, key Key) error {
	if !key.Valid() {
		return definition.ErrNotFound
	}
	if _, err := lock(tx, key); err != nil {
		return err
	}
	deleted, err := tx.Count(`DELETE FROM orchestrator_template_revisions WHERE namespace = $1 AND name = $2`, key.Namespace, key.Name)
	if err == nil && deleted == 0 {
		return definition.ErrNotFound
	}
	return err
}

// lock serializes the changes of one template, and returns the last number that it has had.
func lock(tx *database.Tx, key Key) (last int64, err error) {
	err = tx.Get(`INSERT INTO orchestrator_templates VALUES ($1, $2, 0) ON CONFLICT (namespace, name) DO UPDATE SET name = $2
		RETURNING revision`, key.Namespace, key.Name).Scan(&last)
	return last, err
}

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
	if !key.Valid() {
		return nil, nil
	}
	return database.All(r, database.Message[landfallv1.Template], `
		SELECT summary FROM orchestrator_template_revisions WHERE namespace = $1 AND name = $2 AND revision < $3
		ORDER BY revision DESC LIMIT $4`, key.Namespace, key.Name, before, limit)
}
