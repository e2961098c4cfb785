// Package artifacts moves a task's inputs into place and its outputs into their stores.
//
// With the collector's store, packing and unpacking stream, so no archive but a zip file is ever
// on disk. The toolbox moves whole files, so an archive under one of its drivers is.
package artifacts

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/executor/internal/collector"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// Mover moves one task's artifacts.
type Mover struct {
	Artifacts *executorv1.Artifacts
	Store     collector.Store
	// Scratch holds the log, and outputs that are packed for the toolbox.
	Scratch string

	toolbox toolbox
	// log is nil unless the command's output is to be stored.
	log *logFile
}

// Stage is for the init container: it fetches the staged inputs to targets, in their order.
// It returns the secrets that it has read from secretsDir.
func Stage(ctx context.Context, store collector.Store, all *executorv1.Artifacts, secretsDir string, targets []string) (startup.Secrets, error) {
	secrets, err := readSecrets(secretsDir)
	if err != nil {
		return nil, err
	}
	m := Mover{Store: store, toolbox: toolbox{secrets: secrets}}
	for _, input := range all.GetInputs() {
		if !input.GetStaged() {
			continue
		}
		if len(targets) == 0 {
			return nil, fmt.Errorf("the pod has no place for input artifact %q", input.GetArtifact().GetName())
		}
		if err := m.load(ctx, input, targets[0]); err != nil {
			return nil, err
		}
		targets = targets[1:]
	}
	return secrets, nil
}

// Prepare does what must come before the command and was not done by the init container.
func (m *Mover) Prepare(ctx context.Context, toolsDir string, sealKey []byte) error {
	secrets, err := unseal(toolsDir, sealKey)
	if err != nil {
		return err
	}
	m.toolbox = toolbox{toolsDir, secrets}
	if m.Artifacts.GetLog() != nil {
		file, err := os.CreateTemp(m.Scratch, "*.log")
		if err != nil {
			return fmt.Errorf("make a file for the log: %w", err)
		}
		m.log = &logFile{file: file}
	}
	for _, input := range m.Artifacts.GetInputs() {
		if input.GetStaged() {
			continue
		}
		if err := m.load(ctx, input, startup.LocalPath(input.GetPath())); err != nil {
			return err
		}
	}
	for _, key := range m.Artifacts.GetRemoveKeys() {
		if err := m.Store.Remove(ctx, key); err != nil {
			return fmt.Errorf("delete the artifact at %q: %w", key, err)
		}
	}
	if key := m.Artifacts.ListKey; key != nil {
		if err := m.list(ctx, *key); err != nil {
			return fmt.Errorf("list the artifacts at %q: %w", *key, err)
		}
	}
	return nil
}

// Log returns where to copy the command's output, so that Save stores it if the task asks for that.
func (m *Mover) Log() io.Writer {
	if m.log == nil {
		return io.Discard
	}
	return m.log
}

// list leaves the keys at and below key in a file, for the toolbox's data action.
func (m *Mover) list(ctx context.Context, key string) error {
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
