package render

import (
	"hash/crc32"
	"time"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const (
	reset   = "\x1b[0m"
	faint   = "\x1b[2m"
	red     = "\x1b[31m"
	green   = "\x1b[32m"
	yellow  = "\x1b[33m"
	blue    = "\x1b[34m"
	magenta = "\x1b[35m"
	cyan    = "\x1b[36m"
)

// Style says what an output can show.
type Style struct {
	Terminal bool
	Color    bool
	// ASCII does without line-drawing characters and symbols.
	ASCII bool
}

type icon struct{ symbol, ascii, color string }

var icons = map[landfallv1.Phase]icon{
	landfallv1.Phase_PHASE_UNSPECIFIED: {"◷", ".", yellow},
	landfallv1.Phase_PHASE_PENDING:     {"◷", ".", yellow},
	landfallv1.Phase_PHASE_RUNNING:     {"●", "*", cyan},
	landfallv1.Phase_PHASE_SUCCEEDED:   {"✔", "+", green},
	landfallv1.Phase_PHASE_SKIPPED:     {"○", "-", faint},
	landfallv1.Phase_PHASE_OMITTED:     {"○", "-", faint},
	landfallv1.Phase_PHASE_FAILED:      {"✖", "x", red},
	landfallv1.Phase_PHASE_ERROR:       {"⚠", "!", red},
}

func iconOf(node *landfallv1.Node) icon {
	if reason := node.GetWait().GetReason(); reason == landfallv1.WaitReason_WAIT_REASON_SUSPENDED || reason == landfallv1.WaitReason_WAIT_REASON_PAUSED {
		return icon{"‖", "=", yellow}
	}
	return icons[node.GetPhase()]
}

func (s Style) pick(symbol, ascii string) string {
	if s.ASCII {
		return ascii
	}
	return symbol
}

func (s Style) paint(color, text string) string {
	if !s.Color || color == "" || text == "" {
		return text
	}
	return color + text + reset
}

// LogFormat says how to show log lines.
type LogFormat struct {
	Style
	Timestamps bool
	// Containers names each container but the main one.
	Containers bool
}

// Line gives "POD: text". The text is left as it is unless it goes to a terminal.
func (f LogFormat) Line(line *landfallv1.LogLine) string {
	source, text := line.GetPodName(), line.GetText()
	if f.Containers && line.GetContainer() != spec.MainContainer {
		source += "/" + line.GetContainer()
	}
	if f.Terminal {
		text = f.cleanLog(text)
	}
	if f.Timestamps {
		text = line.GetTime().AsTime().Format(time.RFC3339Nano) + " " + text
	}
	colors := [...]string{green, yellow, blue, magenta, cyan}
	color := colors[crc32.ChecksumIEEE([]byte(line.GetPodName()))%uint32(len(colors))]
	return f.paint(color, Clean(source)+":") + " " + text
}

// Problems gives a line for each problem.
func Problems(problems spec.Problems, style Style) string {
	lines := make([]line, len(problems))
	for i, problem := range problems {
		color := red
		if problem.Warning {
			color = yellow
		}
		lines[i] = line{{Clean(problem.String()), color}}
	}
	return style.text(lines, unlimited)
}
