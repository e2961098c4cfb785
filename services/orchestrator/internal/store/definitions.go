package store

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
)

// Documents are a run's definition as it is stored.
type Documents struct {
	// Manifest is the Workflow as JSON.
	Manifest []byte
	// Frozen is the rest of the definition as JSON.
	Frozen []byte
}

// Encode turns a definition into what is stored of it.
func Encode(def *definition.Resolved) (Documents, error) {
	manifest, manifestErr := json.Marshal(def.Workflow)
	frozen, frozenErr := json.Marshal(def.Frozen)
	return Documents{manifest, frozen}, cmp.Or(manifestErr, frozenErr)
}

// DefinitionDocuments returns a run's definition as it is stored.
func DefinitionDocuments(r database.Reader, uid string) (documents Documents, err error) {
	err = r.Get(`SELECT manifest, frozen FROM orchestrator_manifests WHERE run_uid = $1`, uid).Scan(&documents.Manifest, &documents.Frozen)
	return documents, notFound(err)
}

// MergedSpec returns the spec that is run, as JSON, or nothing if that is the manifest's.
func (d Documents) MergedSpec() (json.RawMessage, error) {
	var frozen struct {
		Merged json.RawMessage `json:"merged"`
	}
	err := json.Unmarshal(d.Frozen, &frozen)
	return frozen.Merged, err
}

// Definition returns a run's definition.
func Definition(r database.Reader, uid string) (*definition.Resolved, error) {
	documents, err := DefinitionDocuments(r, uid)
	if err != nil {
		return nil, err
	}
	def := &definition.Resolved{}
	if err := cmp.Or(json.Unmarshal(documents.Manifest, &def.Workflow), json.Unmarshal(documents.Frozen, &def.Frozen)); err != nil {
		return nil, fmt.Errorf("%w: its manifest: %w", ErrDamaged, err)
	}
	return def, nil
}

// Library returns the stored templates that a run started with, and then those that it came to need.
func Library(r database.Reader, run Run) ([]definition.Stored, error) {
	def, err := Definition(r, run.Workflow.Uid)
	if err != nil {
		return nil, err
	}
	for _, document := range run.LateTemplates {
		var late []definition.Stored
		if err := json.Unmarshal([]byte(document), &late); err != nil {
			return nil, fmt.Errorf("read the stored templates of the run %s: %w", run.Workflow.Uid, err)
		}
		def.Library = append(def.Library, late...)
	}
	return def.Library, nil
}

// SaveDefinition stores a run's definition, in place of any that it had.
func SaveDefinition(tx *database.Tx, uid string, documents Documents) error {
	return tx.Exec(`INSERT INTO orchestrator_manifests (run_uid, manifest, frozen) VALUES ($1, $2, $3)
		ON CONFLICT (run_uid) DO UPDATE SET manifest = excluded.manifest, frozen = excluded.frozen`, uid, documents.Manifest, documents.Frozen)
}
