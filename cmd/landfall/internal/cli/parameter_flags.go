package cli

import (
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/pkg/language/overrides"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// parameterFlags are the flags that set a workflow's parameters.
type parameterFlags struct {
	pairs []string
	file  string
}

func (p *parameterFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&p.pairs, "parameter", "p", nil, "set a parameter, as `NAME=VALUE`; may be repeated")
	cmd.Flags().StringVarP(&p.file, "parameter-file", "f", "", "take parameters from a YAML or JSON `FILE`; -p wins over it")
}

func (p *parameterFlags) readParameters(c console) ([]*landfallv1.Parameter, error) {
	var fromFile []spec.Parameter
	if p.file != "" {
		name, data, problems := c.read(p.file)
		if problems == nil {
			fromFile, problems = spec.ParseParameters(name, data)
		}
		if err := c.report(problems); err != nil {
			return nil, err
		}
	}
	return withPairs(fromFile, "--parameter", p.pairs)
}

// withPairs adds a flag's NAME=VALUE pairs to some parameters, and gives each once, with its last value.
func withPairs(first []spec.Parameter, flag string, pairs []string) ([]*landfallv1.Parameter, error) {
	all := spec.Arguments{Parameters: first}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			return nil, refuse("%s takes NAME=VALUE, not %q", flag, pair)
		}
		overrides.SetParameter(&all, name, value)
	}
	var parameters []*landfallv1.Parameter
	for _, p := range all.Parameters {
		if !utf8.ValidString(p.Name + string(*p.Value)) {
			return nil, refuse("parameter %q is not UTF-8 text", p.Name)
		}
		parameters = append(parameters, &landfallv1.Parameter{Name: p.Name, Value: string(*p.Value)})
	}
	return parameters, nil
}
