// Package artifacts moves a task's inputs into place and its outputs into their stores.
//
// With the collector's store, packing and unpacking stream, so no archive but a zip file is ever
// on disk. The toolbox moves whole files, so an archive under one of its drivers is.
package artifacts

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/executor/internal/link"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// Mover moves one task's artifacts.
type Mover struct {
	Store   link.Store
	Toolbox Toolbox
	// Scratch is where outputs are packed for the toolbox.
	Scratch string
}

// Prepare does what comes before the command and was not the init container's to do.
func (m Mover) Prepare(ctx context.Context, work *executorv1.Artifacts) error {
	for _, input := range work.GetInputs() {
		if input.GetStaged() {
			continue
		}
		if err := m.Fetch(ctx, input, startup.LocalPath(input.GetPath())); err != nil {
			return err
		}
	}
	for _, key := range work.GetRemoveKeys() {
		if err := m.Store.Remove(ctx, key); err != nil {
			return fmt.Errorf("delete the artifact at %q: %w", key, err)
		}
	}
	if work != nil && work.ListKey != nil {
		if err := m.list(ctx, work.GetListKey()); err != nil {
			return fmt.Errorf("list the artifacts at %q: %w", work.GetListKey(), err)
		}
	}
	return nil
}

func (m Mover) list(ctx context.Context, key string) error {
	keys, err := m.Store.List(ctx, key)
	if err != nil {
		return err
	}
	text, err := json.Marshal(append([]string{}, keys...))
	if err != nil {
		return err
	}
	path := filepath.Join(m.Scratch, "keys.json")
	if err := os.WriteFile(path, text, 0o644); err != nil {
		return err
	}
	return os.Setenv(startup.EnvStoredKeys, path)
}
