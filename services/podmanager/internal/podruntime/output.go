package podruntime

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/landfall-workflows/landfall/executor/startup"
	collectorv1 "github.com/landfall-workflows/landfall/proto/landfall/collector/v1"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
)

// LastLines is how many to ask for. An executor sends each line at once, so these are ample unless the collector was down.
const (
	LastLines = 5000
	lastBytes = 512 << 10
)

// ReadOutput keeps the end of a log whose lines begin with their times, and ends each line as an executor does.
func ReadOutput(container string, log io.Reader) (*collectorv1.ContainerOutput, error) {
	output, size := &collectorv1.ContainerOutput{Container: container}, 0
	for reader, count := bufio.NewReader(log), 1; ; count++ {
		line, err := reader.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		stamp, text, _ := bytes.Cut(line, []byte(" "))
		// What has no time is the kubelet's word that it has no log.
		if at, err := time.Parse(time.RFC3339Nano, string(stamp)); err == nil && !isExecutors(text) {
			text = append(bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r")), '\n')
			output.Lines, size = append(output.Lines, &executorv1.LogChunk{Time: timestamppb.New(at), Data: text}), size+len(text)
		}
		output.Cut = output.Cut || count >= LastLines && len(line) > 0
		for size > lastBytes {
			size -= len(output.Lines[0].Data)
			output.Lines[0] = nil
			output.Lines, output.Cut = output.Lines[1:], true
		}
		if err != nil {
			return output, nil
		}
	}
}

// isExecutors picks the executor's own messages, which are no part of a step's log.
func isExecutors(line []byte) bool {
	return bytes.HasPrefix(line, []byte("time=")) && bytes.Contains(line, []byte(" program="+startup.ExecutorName))
}
