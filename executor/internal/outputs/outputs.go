// Package outputs turns what a command printed and left in files into its result and output
// parameters. A value is whole or it is an error: nothing is cut.
package outputs

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/landfall-workflows/landfall/executor/internal/files"
	"github.com/landfall-workflows/landfall/executor/startup"
	executorv1 "github.com/landfall-workflows/landfall/proto/landfall/executor/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// maxValue is the most bytes that a result or an output parameter may have.
const maxValue = 4 << 20

// readLimit is enough to tell that a value is too large even without its line ending.
const readLimit = maxValue + len("\r\n") + 1

// framing is at least what protobuf adds to a name and its value.
const framing = 16

const maxMessage = 4 << 10

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB: pass large data in a volume or an artifact", maxValue>>20)

// Capture is a writer that keeps as much of standard output as a result could need.
type Capture struct {
	data []byte
}

func (c *Capture) Write(p []byte) (int, error) {
	c.data = append(c.data, p[:min(len(p), readLimit-len(c.data))]...)
	return len(p), nil
}

// Collect returns every output that is valid and fits in room bytes, and the first error if any.
func Collect(task *executorv1.Task, stdout *Capture, room int) (*landfallv1.Values, error) {
	return CollectFrom(task, stdout, room, func(file *executorv1.OutputFile) ([]byte, error) { return readFile(startup.LocalPath(file.GetPath())) })
}

// Reader gives the content of an output file, or fails with fs.ErrNotExist.
type Reader func(*executorv1.OutputFile) ([]byte, error)

// CollectFrom is [Collect] for files that may not be on this machine.
func CollectFrom(task *executorv1.Task, stdout *Capture, room int, read Reader) (*landfallv1.Values, error) {
	values := &landfallv1.Values{}
	var firstErr error
	if task.GetCaptureResult() {
		if result, err := toValue(stdout.data); err != nil {
			firstErr = fmt.Errorf("result (standard output): %w", err)
		} else {
			values.Result = &result
		}
	}
	used := len(values.GetResult())
	for _, file := range task.GetOutputParameters() {
		value, err := parameter(file, read)
		size := len(file.GetName()) + len(value) + framing
		if err == nil && used+size > room {
			err = fmt.Errorf("together the step's outputs are larger than the limit of %d MiB", room>>20)
		}
		if err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("output parameter %q: %w", file.GetName(), err))
			continue
		}
		used += size
		values.Parameters = append(values.Parameters, &landfallv1.Parameter{Name: file.GetName(), Value: value})
	}
	return values, firstErr
}

func parameter(file *executorv1.OutputFile, read Reader) (string, error) {
	data, err := read(file)
	switch {
	case err == nil:
		return toValue(data)
	case file.Default != nil:
		return toValue([]byte(file.GetDefault()))
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the command did not write %s: write it, or set valueFrom.default", file.GetPath())
	}
	return "", err
}

func readFile(path string) ([]byte, error) {
	file, err := files.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(readLimit)))
}

func toValue(data []byte) (string, error) {
	if runtime.GOOS == "windows" && len(data) < readLimit { // What was cut must stay too large.
		data = fromWindowsText(data)
	}
	text, hadNewline := strings.CutSuffix(string(data), "\n")
	if hadNewline {
		text = strings.TrimSuffix(text, "\r")
	}
	value := ValidUTF8(text)
	if max(len(text), len(value)) > maxValue {
		return "", errTooLarge
	}
	return value, nil
}

// fromWindowsText returns UTF-8 for text that starts with a byte order mark, as what Windows
// PowerShell writes does: UTF-16 for `>`, and marked UTF-8 for `-Encoding utf8`.
func fromWindowsText(data []byte) []byte {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil {
		return data
	}
	return decoded
}

// Message makes any text, such as one that quotes a long command, fit for a report's message.
func Message(text string) string {
	if len(text) > maxMessage {
		text = text[:maxMessage] + "..."
	}
	return ValidUTF8(text)
}

// ValidUTF8 replaces the bytes that a protobuf string cannot carry.
func ValidUTF8(text string) string {
	return strings.ToValidUTF8(text, "\uFFFD")
}
