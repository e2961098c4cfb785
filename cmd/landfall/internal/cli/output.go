package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
)

// AddOutputFlag adds --output, which takes one of some formats.
func AddOutputFlag(cmd *cobra.Command, format *string, help string, formats ...string) {
	cmd.Flags().VarP(Choice{format, formats}, "output", "o", help)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)))
}

// Printer prints objects one after another, as --output asks.
type Printer struct {
	Format  string
	printed bool
}

// ForPrograms reports whether the format is one that programs read, so that standard output must hold nothing else.
func (p *Printer) ForPrograms() bool {
	return p.Format == "name" || p.Format == "json" || p.Format == "yaml"
}

// Print prints an object, its name, or else what describe gives for people to read. A separator comes between two objects.
func (p *Printer) Print(out io.Writer, name string, object any, describe func() string) (err error) {
	switch {
	case p.printed && p.Format == "yaml":
		fmt.Fprintln(out, "---")
	case p.printed && !p.ForPrograms():
		fmt.Fprintln(out)
	}
	p.printed = true
	switch p.Format {
	case "json":
		err = render.JSON(out, object)
	case "yaml":
		err = render.YAML(out, object)
	case "name":
		_, err = fmt.Fprintln(out, render.Clean(name))
	default:
		_, err = fmt.Fprint(out, describe())
	}
	return err
}

// List says how to print a list of things in each format.
type List[T any] struct {
	Name func(T) string
	// Object is what to print as JSON or YAML, if not the item itself.
	Object func(T) any
	Table  func(items []T, now time.Time) string
	// Empty goes to standard error in place of a table with no rows.
	Empty string
}

// Print prints the items as --output asks.
func (l List[T]) Print(c Console, format string, items []T) (err error) {
	switch {
	case format == "json" || format == "yaml":
		objects := make([]any, len(items))
		for i, item := range items {
			if objects[i] = item; l.Object != nil {
				objects[i] = l.Object(item)
			}
		}
		err = (&Printer{Format: format}).Print(c.Stdout, "", objects, nil)
	case format == "name":
		var names strings.Builder
		for _, item := range items {
			names.WriteString(render.Clean(l.Name(item)) + "\n")
		}
		_, err = fmt.Fprint(c.Stdout, names.String())
	case len(items) == 0:
		fmt.Fprintln(c.Stderr, l.Empty)
	default:
		_, err = fmt.Fprint(c.Stdout, l.Table(items, time.Now()))
	}
	return err
}
