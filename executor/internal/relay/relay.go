// Package relay is the executor's work in the docker runtime's own containers: it fills the volume that has the
// programs, and relays other executors' connections to a collector that they have no route to.
package relay

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/landfall-workflows/landfall/pkg/platform/tunnel"
)

// Run carries the connections to a socket over the pipes, and returns when those end.
func Run(socket string, in io.Reader, out io.Writer) error {
	// Closing the tunnel waits for its read to end, which closing a standard input would not bring about.
	reader, writer := io.Pipe()
	go func() {
		_, err := io.Copy(writer, in)
		writer.CloseWithError(err)
	}()
	entrance, err := tunnel.Entrance(struct {
		io.ReadCloser
		io.Writer
	}{reader, out})
	if err != nil {
		return err
	}
	failed := make(chan error, 1)
	go func() { failed <- serve(socket, entrance) }()
	select {
	case err := <-failed:
		return err
	case <-entrance.Closed():
		return nil
	}
}

// serve holds a lock beside the socket, which shows that a relay lives.
func serve(socket string, entrance *tunnel.Tunnel) error {
	lock := flock.New(socket+".lock", flock.SetPermissions(0o644)) // AwaitAbsence runs as any user.
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("lock the relay's socket: %w", err)
	}
	defer lock.Close()
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := os.Chmod(socket, 0o666); err != nil { // Steps run as any user.
		return err
	}
	return entrance.Carry(listener)
}

// Publish renames a directory to its sibling target, unless another has got there first. It then removes the other
// siblings, which are the uploads of Landfalls that were killed or have lost the race.
func Publish(upload, target string) error {
	err := flush(upload)
	if err == nil {
		err = os.Rename(upload, target)
	}
	if _, missing := os.Stat(target); missing != nil {
		return errors.Join(err, missing)
	}
	siblings, err := os.ReadDir(filepath.Dir(target))
	for _, sibling := range siblings {
		if sibling.Name() != filepath.Base(target) {
			// One that is still arriving may not go. Its own Landfall then removes it.
			_ = os.RemoveAll(filepath.Join(filepath.Dir(target), sibling.Name()))
		}
	}
	return err
}

// flush keeps a power cut from leaving a published directory with empty files.
func flush(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		file, openErr := os.Open(filepath.Join(dir, entry.Name()))
		if openErr != nil {
			return openErr
		}
		err = errors.Join(err, file.Sync(), file.Close())
	}
	return err
}
