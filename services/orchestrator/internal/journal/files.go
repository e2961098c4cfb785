package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"

	"google.golang.org/protobuf/proto"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/engine/reuse"
)

// Both files only grow, so a kill spoils at most their ends. A change of their form needs new names.
const (
	// linesFile has a line as JSON on each line. Of several about one step or path, the last counts.
	linesFile = "journal"
	// outputsFile has the steps' outputs, which may be large, and are read only when they are reused.
	outputsFile = "journal.outputs"
)

type line struct {
	Step *entry    `json:"step,omitempty"`
	Host *hostPath `json:"host,omitempty"`
}

type entry struct {
	reuse.Entry

	HasClaims bool `json:"hasClaims,omitempty"`
	// Contents has a digest of each output artifact, by its name.
	Contents map[string]string `json:"contents,omitempty"`
	Outputs  span              `json:"outputs,omitzero"`
}

// span is a part of outputsFile.
type span struct {
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	SHA256 []byte `json:"sha256"`
}

// writer adds to the journal of this run. A nil one does nothing.
type writer struct {
	dir string

	mu     sync.Mutex
	failed bool
}

func (w *writer) add(e entry, outputs *landfallv1.Values) {
	if w == nil {
		return
	}
	data, err := proto.Marshal(outputs)
	e.Outputs, e.Succeeded = span{}, e.Succeeded && err == nil
	if len(data) > 0 {
		sum := sha256.Sum256(data)
		e.Outputs = span{w.append(outputsFile, data), int64(len(data)), sum[:]}
	}
	w.write(line{Step: &e})
}

func (w *writer) write(l line) {
	if data, err := json.Marshal(l); w != nil && err == nil {
		w.append(linesFile, append(data, '\n'))
	}
}

// append gives up at the first failure, which only costs a later run some work.
func (w *writer) append(name string, data []byte) (offset int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failed {
		return 0
	}
	file, err := os.OpenFile(filepath.Join(w.dir, name), os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		if offset, err = file.Seek(0, io.SeekEnd); err == nil {
			_, err = file.Write(data)
		}
		err = errors.Join(err, file.Close())
	}
	if w.failed = err != nil; w.failed {
		slog.Warn("--resume will not be able to reuse the steps from here on", "error", err)
	}
	return offset
}

// book is the journal of an earlier run.
type book struct {
	Run

	entries map[string]*entry
}

// readBook stops at the first line that is damaged, and takes a journal that cannot be read as empty.
func readBook(run Run) *book {
	b, paths := &book{run, map[string]*entry{}}, map[string]*hostPath{}
	if file, err := os.Open(filepath.Join(run.Dir, linesFile)); err == nil {
		defer file.Close()
		for lines, l := json.NewDecoder(file), (line{}); lines.Decode(&l) == nil; l = (line{}) {
			if l.Step != nil {
				b.entries[l.Step.Key] = l.Step
			} else if l.Host != nil {
				paths[l.Host.Path] = l.Host
			}
		}
	}
	for _, e := range b.entries {
		asLeft(e.Fingerprint, paths)
	}
	return b
}

func (b *book) outputs(e entry) (outputs *landfallv1.Values, _ error) {
	if e.Outputs.Size == 0 {
		return nil, nil //nolint:nilnil // It has none.
	}
	file, err := os.Open(filepath.Join(b.Dir, outputsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.NewSectionReader(file, e.Outputs.Offset, e.Outputs.Size))
	if sum := sha256.Sum256(data); err != nil || !bytes.Equal(sum[:], e.Outputs.SHA256) {
		return nil, errors.New("the journal is damaged")
	}
	outputs = &landfallv1.Values{}
	return outputs, proto.Unmarshal(data, outputs)
}
