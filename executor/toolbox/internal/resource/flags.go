package resource

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// flags are those of kubectl's that a resource template has a use for.
type flags struct {
	// arguments name objects: TYPE[,TYPE] [NAME...], or TYPE/NAME...
	arguments []string

	namespace, selector, fieldSelector string
	subresource, fieldManager          string
	all, allNamespaces                 bool
	ignoreNotFound, force, wait        bool
	gracePeriod                        int64
	timeout                            time.Duration
	validation                         string
	cascade                            metav1.DeletionPropagation
	dryRun                             []string
}

var (
	validations = map[string]string{
		"true": metav1.FieldValidationStrict, "strict": metav1.FieldValidationStrict, "warn": metav1.FieldValidationWarn,
		"false": metav1.FieldValidationIgnore, "ignore": metav1.FieldValidationIgnore,
	}
	cascades = map[string]metav1.DeletionPropagation{
		"true": metav1.DeletePropagationBackground, "background": metav1.DeletePropagationBackground,
		"false": metav1.DeletePropagationOrphan, "orphan": metav1.DeletePropagationOrphan, "foreground": metav1.DeletePropagationForeground,
	}
	dryRuns = map[string][]string{"none": nil, "server": {metav1.DryRunAll}, "client": {metav1.DryRunAll}}
)

func parseFlags(words []string) (flags, error) {
	var f flags
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.StringVarP(&f.namespace, "namespace", "n", "", "")
	set.StringVarP(&f.selector, "selector", "l", "", "")
	set.StringVar(&f.fieldSelector, "field-selector", "", "")
	set.StringVar(&f.subresource, "subresource", "", "")
	set.StringVar(&f.fieldManager, "field-manager", "landfall", "")
	set.BoolVar(&f.all, "all", false, "")
	set.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "")
	set.BoolVar(&f.ignoreNotFound, "ignore-not-found", false, "")
	set.BoolVar(&f.force, "force", false, "")
	set.BoolVar(&f.wait, "wait", true, "")
	set.Int64Var(&f.gracePeriod, "grace-period", -1, "")
	set.DurationVar(&f.timeout, "timeout", 0, "")
	// Every apply is on the server and wins its conflicts, so these change nothing.
	for _, name := range []string{"server-side", "force-conflicts", "overwrite", "save-config"} {
		set.Bool(name, true, "")
	}
	set.StringP("output", "o", "", "")
	validation, cascade, dryRun := choice(set, "validate", "strict", "strict"), choice(set, "cascade", "background", "background"), choice(set, "dry-run", "none", "client")
	if err := set.Parse(words); err != nil {
		return f, fmt.Errorf("%w (for the rest of kubectl, run it in a container)", err)
	}
	f.arguments = set.Args()
	err := errors.Join(choose(&f.validation, validation, validations), choose(&f.cascade, cascade, cascades), choose(&f.dryRun, dryRun, dryRuns))
	return f, err
}

// choice declares a flag whose value may be left out.
func choice(set *pflag.FlagSet, name, ifAbsent, ifBare string) *pflag.Flag {
	set.String(name, ifAbsent, "")
	flag := set.Lookup(name)
	flag.NoOptDefVal = ifBare
	return flag
}

func choose[T any](into *T, flag *pflag.Flag, meanings map[string]T) error {
	meaning, known := meanings[flag.Value.String()]
	if !known {
		return fmt.Errorf("--%s cannot be %q", flag.Name, flag.Value)
	}
	*into = meaning
	return nil
}

func (f *flags) subresources() []string {
	if f.subresource == "" {
		return nil
	}
	return []string{f.subresource}
}

func (f *flags) deleteOptions() metav1.DeleteOptions {
	options := metav1.DeleteOptions{PropagationPolicy: &f.cascade, DryRun: f.dryRun}
	switch {
	case f.force && f.gracePeriod <= 0:
		options.GracePeriodSeconds = new(int64(0))
	case f.gracePeriod >= 0:
		options.GracePeriodSeconds = new(max(f.gracePeriod, 1)) // As in kubectl, none at all takes --force.
	}
	return options
}
