package docker

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime/docker/manifest"
)

var _ podruntime.LogReader = (*Runtime)(nil)

// LastOutput implements podruntime.LogReader.
func (r *Runtime) LastOutput(ctx context.Context, ref podruntime.Ref, container string) (*collectorv1.ContainerOutput, error) {
	p := r.find(ref.UID)
	if p == nil {
		return &collectorv1.ContainerOutput{Container: container}, nil // Its step was released meanwhile.
	}
	hasTTY := slices.ContainsFunc(p.containers, func(c manifest.Container) bool { return c.Name == container && c.TTY })
	log := r.node.log(ctx, p.NameOf(container), hasTTY, client.ContainerLogsOptions{Timestamps: true, Tail: strconv.Itoa(podruntime.LastLines)})
	defer log.Close()
	output, err := podruntime.ReadOutput(container, log)
	if err != nil && p.isDeleted() {
		return &collectorv1.ContainerOutput{Container: container}, nil
	}
	return output, err
}

// log has both of a container's streams.
func (n *node) log(ctx context.Context, name string, hasTTY bool, options client.ContainerLogsOptions) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		options.ShowStdout, options.ShowStderr = true, true
		log, err := n.Engine.ContainerLogs(ctx, name, options)
		if err == nil {
			defer log.Close()
			if hasTTY {
				_, err = io.Copy(writer, log)
			} else {
				_, err = stdcopy.StdCopy(writer, writer, log)
			}
		}
		writer.CloseWithError(err)
	}()
	return reader
}

// lastLine is for a message, and is empty if the engine cannot tell it.
func (n *node) lastLine(ctx context.Context, name string, hasTTY bool) string {
	const longest = 512
	log := n.log(ctx, name, hasTTY, client.ContainerLogsOptions{Tail: "5"})
	defer log.Close()
	end, _ := io.ReadAll(io.LimitReader(log, 1<<20))
	text := strings.TrimSpace(strings.ReplaceAll(string(end), "\x00", ""))
	text = text[strings.LastIndexByte(text, '\n')+1:]
	// The executor's own messages are in slog's format.
	if _, rest, found := strings.Cut(text, " level=ERROR msg="); found {
		if quoted, err := strconv.QuotedPrefix(rest); err == nil {
			text, _ = strconv.Unquote(quoted)
		}
	}
	return text[:min(len(text), longest)]
}
