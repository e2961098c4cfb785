package store

import (
	"errors"

	"github.com/landfall-workflows/landfall/pkg/platform/database"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// SaveBinding stores an event binding, in place of any of the same name.
func SaveBinding(tx *database.Tx, binding *landfallv1.EventBinding) error {
	return tx.Exec(`INSERT INTO orchestrator_event_bindings VALUES ($1, $2, $3) ON CONFLICT (namespace, name) DO UPDATE SET binding = $3`,
		binding.Namespace, binding.Name, binding)
}

// Binding returns nil if there is none by that name.
func Binding(r database.Reader, namespace, name string) (*landfallv1.EventBinding, error) {
	binding := &landfallv1.EventBinding{}
	err := r.Get(`SELECT binding FROM orchestrator_event_bindings WHERE namespace = $1 AND name = $2`, namespace, name).Scan(binding)
	if errors.Is(err, database.ErrNoRows) {
		return nil, nil
	}
	return binding, err
}

// Bindings returns the event bindings of a namespace, or of all, that follow one in order. That one may be nil.
func Bindings(r database.Reader, namespace string, after *landfallv1.EventBinding, limit int) ([]*landfallv1.EventBinding, error) {
	return database.All(r, database.Message[landfallv1.EventBinding], `
		SELECT binding FROM orchestrator_event_bindings WHERE $1 IN ('', namespace) AND (namespace, name) > ($2, $3)
		ORDER BY namespace, name LIMIT $4`, namespace, after.GetNamespace(), after.GetName(), limit)
}

// DeleteBinding removes an event binding.
func DeleteBinding(tx *database.Tx, namespace, name string) error {
	deleted, err := tx.Count(`DELETE FROM orchestrator_event_bindings WHERE namespace = $1 AND name = $2`, namespace, name)
	if err == nil && deleted == 0 {
		return ErrNotFound
	}
	return err
}
