// Package usage owns the errors in what a user gave: flags, arguments, manifests or the config file.
// They make the program exit with 2, where any other failure gives 1.
package usage

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Wrap marks an error as one in what the user gave.
func Wrap(err error) error { return usageError{err} }

// Errorf is [fmt.Errorf] for an error in what the user gave.
func Errorf(format string, args ...any) error { return Wrap(fmt.Errorf(format, args...)) }

// Is reports whether an error is in what the user gave, whether it was found here or by the server.
func Is(err error) bool {
	_, wrapped := errors.AsType[usageError](err)
	return wrapped || status.Code(err) == codes.InvalidArgument
}

// Many, as the most arguments that a command takes, sets no limit.
const Many = math.MaxInt

// The arguments of the commands that read manifests.
var (
	Files = Args(`a file, or "-" for standard input`, Many)
	Paths = Args(`a file, a directory, or "-" for standard input`, Many)
)

// Args requires one argument or more, and names what is missing.
func Args(what string, most int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return fmt.Errorf("give %s", what)
		case len(args) > most:
			return fmt.Errorf("unexpected argument %q", args[most])
		}
		return nil
	}
}

// NamesAndSelectors refuses a command line whose flags might be read either as narrowing its names or as adding to them.
func NamesAndSelectors(flags ...string) error {
	return fmt.Errorf("names cannot be given together with %s: give either names or selectors", strings.Join(flags, " and "))
}
