package templates

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// A missing template is definition.ErrNotFound.
var (
	// ErrExists means that a template to be created exists already.
	ErrExists = errors.New("the template exists already")
	// ErrConflict means that an update was made from another revision than the newest.
	ErrConflict = errors.New("has changed since this manifest was read")
)

// Change is a manifest to be saved.
type Change struct {
	Mode landfallv1.SaveMode
	// ResourceVersion is that of the revision which the manifest was made from. Empty means any.
	ResourceVersion string
	// Draft gives the manifest, given the metadata of the one that it replaces, if any.
	Draft func(replaced metav1.ObjectMeta) *spec.Workflow
}

// DryRun returns the revision that a change would make, without its number, and the newest so far,
// which has no manifest if there is none.
func DryRun(r database.Reader, key Key, change Change) (next, newest Revision, err error) {
	var replaced metav1.PartialObjectMetadata
	if newest, err = Get(r, key, 0); err == nil {
		err = json.Unmarshal(newest.Manifest, &replaced)
	}
	if err != nil && !errors.Is(err, definition.ErrNotFound) {
		return next, newest, err
	}
	manifest := change.Draft(replaced.ObjectMeta)
	next.Summary = &landfallv1.Template{Namespace: key.Namespace, Name: key.Name, Labels: manifest.Labels}
	if next.Manifest, err = json.Marshal(manifest); err != nil {
		return next, newest, err
	}
	// An update that changes nothing loses nothing, and may be a repeat whose reply was lost.
	overwrites := newest.Manifest != nil && change.Mode != landfallv1.SaveMode_SAVE_MODE_CREATE && !bytes.Equal(newest.Manifest, next.Manifest)
	if overwrites && change.ResourceVersion != "" && change.ResourceVersion != newest.resourceVersion() {
		err = fmt.Errorf("%s %w: it has resourceVersion %.40q, but the newest revision is %d",
			key, ErrConflict, change.ResourceVersion, newest.Summary.Revision)
	}
	return next, newest, err
}

// Save adds a revision, unless the manifest equals the newest.
func Save(tx *database.Tx, key Key, change Change, now time.Time) (saved Revision, added bool, err error) {
	last, err := lock(tx, key)
	if err != nil {
		return Revision{}, false, err
	}
	next, newest, err := DryRun(tx.Reader, key, change)
	switch exists := newest.Manifest != nil; {
	case err != nil:
		return Revision{}, false, err
	case !exists && change.Mode == landfallv1.SaveMode_SAVE_MODE_UPDATE:
		return Revision{}, false, definition.ErrNotFound
	case !exists:
		next.Summary.CreatedAt = timestamppb.New(now)
	case change.Mode == landfallv1.SaveMode_SAVE_MODE_CREATE:
		return Revision{}, false, ErrExists
	case bytes.Equal(newest.Manifest, next.Manifest):
		return newest, false, nil
	default:
		next.Summary.CreatedAt = newest.Summary.CreatedAt
	}
	next.Summary.Revision, next.Summary.SavedAt = last+1, timestamppb.New(now)
	err = tx.Exec(`UPDATE orchestrator_templates SET revision = $3 WHERE namespace = $1 AND name = $2`, key.Namespace, key.Name, next.Summary.Revision)
	if err != nil {
		return Revision{}, false, err
	}
	return next, true, tx.Exec(`INSERT INTO orchestrator_template_revisions VALUES ($1, $2, $3, $4, $5, NULL)`,
		key.Namespace, key.Name, next.Summary.Revision, next.Summary, next.Manifest)
}
