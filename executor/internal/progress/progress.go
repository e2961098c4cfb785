// Package progress follows the file in which a command says how far it has come, as lines of "N/M".
package progress

import (
	"bytes"
	"context"
	"io"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// EnvFile is the variable that tells the command the file's path.
const EnvFile = "ARGO_PROGRESS_FILE"

const (
	// interval bounds how often a step's progress is written to the database.
	interval = 3 * time.Second
	// tail is more than any valid line, with some blank ones after it.
	tail = 256
)

// Follow hands each new value to send, until ctx ends or send fails.
func Follow(ctx context.Context, path string, send func(context.Context, *landfallv1.Progress) error) {
	var last *landfallv1.Progress
	for {
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return
		}
		if now := parse(lastLine(path)); now != nil && !proto.Equal(now, last) {
			if last = now; send(ctx, now) != nil {
				return
			}
		}
	}
}

func lastLine(path string) string {
	file, err := files.OpenRegular(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd) // If it fails, the file is read from its start.
	end := make([]byte, tail)
	n, _ := file.ReadAt(end, max(size-tail, 0))
	// Windows PowerShell writes UTF-16, whose digits are those of ASCII with a NUL beside each.
	end = bytes.TrimSpace(bytes.ReplaceAll(bytes.TrimPrefix(end[:n], []byte("\xff\xfe")), []byte{0}, nil))
	return string(bytes.TrimSpace(end[bytes.LastIndexByte(end, '\n')+1:]))
}

// parse returns nil for anything but 0 <= N <= M with M above 0.
func parse(line string) *landfallv1.Progress {
	n, m, _ := strings.Cut(line, "/")
	done, doneErr := strconv.ParseInt(n, 10, 64)
	total, totalErr := strconv.ParseInt(m, 10, 64)
	if doneErr != nil || totalErr != nil || done < 0 || done > total || total == 0 {
		return nil
	}
	return &landfallv1.Progress{Done: done, Total: total}
}
