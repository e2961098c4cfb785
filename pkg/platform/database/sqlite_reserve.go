package database

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/landfall-workflows/landfall/pkg/platform/disk"
)

const (
	// A reserve has this many bytes, or an eighth of a smaller disk.
	maxReserve  = 32 << 20
	refillChunk = 64 << 10
)

// reserve is a file that holds room on the disk, since even a deletion must first be written to SQLite's
// log. Its length is all its state, so processes may share it. One of size 0 does nothing.
type reserve struct {
	path string
	size int64
	// inUse is held while the file must not be refilled.
	inUse sync.Mutex
}

func newReserve(database string) *reserve {
	r := &reserve{path: database + ".reserve", size: maxReserve}
	if total := r.space().Total; total > 0 {
		r.size = min(r.size, total/8)
	}
	return r
}

func (r *reserve) space() disk.Space { return disk.SpaceAt(filepath.Dir(r.path)) }

// diskIsFull leaves a margin, so that the log's pages still fit into the database when it turns true.
func (r *reserve) diskIsFull() bool { return r.size > 0 && r.space().Lacks(r.size/8) }

// release gives up to so many bytes back to the disk, and keeps at least keep. It reports whether there were any to give.
func (r *reserve) release(bytes, keep int64) bool {
	info, err := os.Stat(r.path)
	return err == nil && info.Size() > keep && os.Truncate(r.path, max(info.Size()-bytes, keep)) == nil
}

// withReserve runs do, and again with all of the reserve's room if it needs that.
func (r *reserve) withReserve(do func() error) error {
	r.inUse.Lock()
	defer r.inUse.Unlock()
	err := do()
	if ranOutOfRoom(err) && r.release(r.size, 0) {
		err = do()
	}
	return explainFull(err)
}

// refill gives the file a length, or as much of it as the disk has room for.
func (r *reserve) refill(length int64) {
	if r.size == 0 || !r.inUse.TryLock() {
		return
	}
	defer r.inUse.Unlock()
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil || end >= length {
		r.release(r.size, length)
		return
	}
	// Zeros would take no room on a file system that compresses.
	noise := make([]byte, refillChunk)
	rand.Read(noise)
	for ; end < length && err == nil; end += refillChunk {
		_, err = file.Write(noise[:min(refillChunk, length-end)])
	}
}
