package lint

import (
	"io"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// report is what -o json prints. Programs rely on it, so every field is always there, and none may be renamed.
type report struct {
	Problems []problem `json:"problems"`
	Errors   int       `json:"errors"`
	Warnings int       `json:"warnings"`
}

type problem struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	Field    string `json:"field"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
	Fix      string `json:"fix"`
}

func printJSON(out io.Writer, problems spec.Problems) error {
	r := report{Problems: []problem{}}
	for _, p := range problems {
		severity, count := "error", &r.Errors
		if p.Warning {
			severity, count = "warning", &r.Warnings
		}
		*count++
		r.Problems = append(r.Problems, problem{p.File, p.Line, p.Column, p.Field, severity, p.Message, p.Fix})
	}
	return render.JSON(out, r)
}
