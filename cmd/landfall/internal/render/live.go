package render

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	frameInterval = 100 * time.Millisecond
	// maxQueuedLogs is how many bytes of logs may wait for the next frame.
	maxQueuedLogs = 64 << 10
)

// liveDisplay is the [Display] for a terminal: logs scroll by, above a tree that is redrawn in place.
// The tree must fit on the screen, because the cursor cannot go back into what has scrolled away.
type liveDisplay struct {
	out  io.Writer
	tree Tree
	size func() (width, height int)

	stop    chan struct{}
	drawing sync.WaitGroup

	mu       sync.Mutex
	workflow *landfallv1.Workflow
	nodes    client.Nodes
	logs     bytes.Buffer // lines that wait for the next frame
	hasLogs  bool
	shown    string // the frame that is on the screen
}

// newLiveDisplay starts a display on a terminal of the given size.
func newLiveDisplay(out io.Writer, tree Tree, size func() (width, height int)) *liveDisplay {
	tree.brief = true
	l := &liveDisplay{out: out, tree: tree, size: size, nodes: client.Nodes{}, stop: make(chan struct{})}
	l.drawing.Go(l.animate)
	return l
}

func (l *liveDisplay) animate() {
	for pause := frameInterval; ; {
		select {
		case <-l.stop:
			return
		case <-time.After(pause):
		}
		began := time.Now()
		l.mu.Lock()
		l.draw(l.frame(began))
		l.mu.Unlock()
		// A huge tree is drawn less often, so that drawing does not slow the run.
		pause = max(frameInterval, 10*time.Since(began))
	}
}

// Update implements [Display].
func (l *liveDisplay) Update(update client.Update) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.workflow = update.Workflow
	l.nodes.Apply(update)
}

// Log implements [Display].
func (l *liveDisplay) Log(line *landfallv1.LogLine) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hasLogs = true
	l.logs.WriteString(LogFormat{Style: l.tree.Style, Containers: true}.Line(line) + "\n")
	if l.logs.Len() > maxQueuedLogs {
		l.draw(l.shown)
	}
}

// Interleave implements [Display].
func (l *liveDisplay) Interleave(write func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	frame := l.shown
	l.draw("")
	write()
	l.draw(frame)
}

// Close implements [Display]. The tree that it leaves is whole, since it is never redrawn.
func (l *liveDisplay) Close() {
	close(l.stop)
	l.drawing.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.draw(l.layout(time.Now(), unlimited, unlimited))
	l.shown = ""
}

func (l *liveDisplay) frame(now time.Time) string {
	width, height := l.size()
	if l.hasLogs {
		height = height * 2 / 3
	}
	// The cursor needs a line, and some terminals wrap as soon as their last column is written.
	return l.layout(now, max(width-1, 1), max(height-1, 0))
}

func (l *liveDisplay) layout(now time.Time, width, height int) string {
	if l.workflow == nil {
		return ""
	}
	lines := append([]line{nil}, l.tree.lines(l.nodes, now, height-2)...)
	lines = append(lines, line{{Headline(l.workflow, now), icons[l.workflow.GetPhase()].color}})
	return l.tree.text(lines[max(len(lines)-height, 0):], width)
}

// draw replaces the frame on the screen by the queued logs and a new frame, in one write.
func (l *liveDisplay) draw(frame string) {
	if frame == l.shown && l.logs.Len() == 0 {
		return
	}
	erase := ""
	if l.shown != "" {
		erase = fmt.Sprintf("\r\x1b[%dA\x1b[J", strings.Count(l.shown, "\n"))
	}
	fmt.Fprint(l.out, erase, l.logs.String(), frame)
	l.logs.Reset()
	l.shown = frame
}
