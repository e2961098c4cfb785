package manifest

import (
	"cmp"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// OverrideFlags are the flags that change a workflow as it is submitted.
type OverrideFlags struct {
	ParameterFlags

	// Strict is for [Load].
	Strict bool

	name, generateName, entrypoint, serviceAccount string

	labels   string
	priority int32
	given    func(flag string) bool
}

// AddFlags adds the flags to a command.
func (o *OverrideFlags) AddFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	o.ParameterFlags.AddFlags(cmd)
	flags.StringVar(&o.entrypoint, "entrypoint", "", "start at this `TEMPLATE`")
	flags.StringVar(&o.name, "name", "", "give the workflow this `NAME`")
	flags.StringVar(&o.generateName, "generate-name", "", "name the workflow `PREFIX` and a random suffix")
	flags.StringVarP(&o.labels, "labels", "l", "", "add labels, as `KEY=VALUE,...`")
	flags.StringVar(&o.serviceAccount, "serviceaccount", "", "run pods under this service `ACCOUNT`")
	flags.Int32Var(&o.priority, "priority", 0, "set the workflow's priority")
	flags.BoolVar(&o.Strict, "strict", true, "refuse unknown fields")
	cmd.MarkFlagsMutuallyExclusive("name", "generate-name")
	o.given = flags.Changed
}

// Options gives the flags as the API takes them.
func (o *OverrideFlags) Options(c cli.Console) (*landfallv1.SubmitOptions, error) {
	options := &landfallv1.SubmitOptions{
		Name: o.name, GenerateName: o.generateName, Entrypoint: o.entrypoint, ServiceAccount: o.serviceAccount,
	}
	if o.given("priority") {
		options.Priority = &o.priority
	}
	var err error
	if options.Labels, err = labels.ConvertSelectorToLabelsMap(o.labels); err != nil {
		return nil, usage.Errorf("--labels takes KEY=VALUE,...: %w", err)
	}
	options.Parameters, err = o.Parameters(c)
	return options, err
}

// ParameterFlags are the flags that set a workflow's parameters.
type ParameterFlags struct {
	pairs []string
	file  string
}

// AddFlags adds the flags to a command.
func (p *ParameterFlags) AddFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&p.pairs, "parameter", "p", nil, "set a parameter, as `NAME=VALUE`; may be repeated")
	cmd.Flags().StringVarP(&p.file, "parameter-file", "f", "", "take parameters from a YAML or JSON `FILE`; -p wins over it")
}

// Parameters is [ParameterFlags.Read], and reports the file's problems.
func (p *ParameterFlags) Parameters(c cli.Console) ([]*landfallv1.Parameter, error) {
	parameters, problems, err := p.Read(c.Stdin)
	return parameters, cmp.Or(Report(c, problems), err)
}

// Read reads the file, if there is one, and adds the pairs.
func (p *ParameterFlags) Read(stdin io.Reader) (_ []*landfallv1.Parameter, problems spec.Problems, _ error) {
	var fromFile []spec.Parameter
	if p.file != "" {
		var name string
		var data []byte
		if name, data, problems = Read(stdin, p.file); problems == nil {
			fromFile, problems = spec.ParseParameters(name, data)
		}
	}
	parameters, err := ParsePairs(fromFile, "--parameter", p.pairs)
	return parameters, problems, err
}

// ParsePairs adds a flag's NAME=VALUE pairs to some parameters, and gives each once, with its last value.
func ParsePairs(first []spec.Parameter, flag string, pairs []string) ([]*landfallv1.Parameter, error) {
	all := spec.Arguments{Parameters: first}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, usage.Errorf("%s takes NAME=VALUE, not %q", flag, pair)
		}
		overrides.SetParameter(&all, name, value)
	}
	var parameters []*landfallv1.Parameter
	for _, p := range all.Parameters {
		if !utf8.ValidString(p.Name + string(*p.Value)) {
			return nil, usage.Errorf("parameter %q is not UTF-8 text", p.Name)
		}
		parameters = append(parameters, &landfallv1.Parameter{Name: p.Name, Value: string(*p.Value)})
	}
	return parameters, nil
}
