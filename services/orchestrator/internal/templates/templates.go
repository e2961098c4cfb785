// Package templates owns the stored templates: each WorkflowTemplate and ClusterWorkflowTemplate,
// with its numbered revisions. A revision never changes.
package templates

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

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

// Possible reports whether a template could have that name. The database may choke on others.
func (k Key) Possible() bool { return len(validation.IsDNS1123Subdomain(k.Name)) == 0 }

// Revision is one saved state of a template.
type Revision struct {
	Summary *landfallv1.Template
	// Manifest is JSON.
	Manifest []byte
}

// Versioned gives the manifest with the revision's number as its resourceVersion, for an update to carry.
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
	if !key.Possible() {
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

// Source gives the templates that a workflow of the namespace may use.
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
	if !key.Possible() {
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

// lock makes the changes of one template take turns, and returns the last number that it has had.
func lock(tx *database.Tx, key Key) (last int64, err error) {
	err = tx.Get(`INSERT INTO orchestrator_templates VALUES ($1, $2, 0) ON CONFLICT (namespace, name) DO UPDATE SET name = $2
		RETURNING revision`, key.Namespace, key.Name).Scan(&last)
	return last, err
}
