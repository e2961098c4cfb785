// Package complete offers a shell the names of what a server, or a kept run, has. A command gets that from its
// usage line and its flags' help, by the words WORKFLOW, STEP, CRON and NAME.
//
// It prints nothing else: with no server, there is simply nothing to offer.
package complete

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
)

// timeout is how long a shell may be kept waiting.
const timeout = time.Second

// request is one press of the tab key.
type request struct {
	globals *cli.Globals
	cmd     *cobra.Command
	args    []string
	prefix  string
}

// source gives names, which need not start with the request's prefix.
type source func(request) []cobra.Completion

// named has the source of NAME under each group of commands.
var named = map[string]source{
	"template": templates, "cluster-template": clusterTemplates, "event-binding": eventBindings, "secret": secrets, "configmap": configMaps,
}

// Add gives completion to a command and all below it.
func Add(g *cli.Globals, cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		Add(g, sub)
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if _, has := cmd.GetFlagCompletionFunc(flag.Name); !has {
			if complete := forFlag(g, flag); complete != nil {
				cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag.Name, complete))
			}
		}
	})
	words := strings.Fields(cmd.Use)[1:]
	if len(words) == 0 || cmd.ValidArgsFunction != nil {
		return
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		word := words[min(len(args), len(words)-1)]
		if len(args) >= len(words) && !strings.Contains(word, "...") {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return forArgument(request{g, cmd, args, prefix}, strings.Trim(word, "[]."))
	}
}

func forArgument(r request, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
	from := map[string]source{"WORKFLOW": workflows, "STEP": steps, "CRON": crons, "CRON|FILE": crons, "NAME": named[r.cmd.Parent().Name()]}[word]
	switch {
	case word == "DIR":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case from == nil:
		return nil, cobra.ShellCompDirectiveDefault
	}
	names, directive := r.offer(from)
	if word != "STEP" {
		names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(r.args, strings.Split(name, "\t")[0]) })
	}
	if word == "CRON|FILE" {
		directive = cobra.ShellCompDirectiveDefault
	}
	return names, directive
}

func forFlag(g *cli.Globals, flag *pflag.Flag) cobra.CompletionFunc {
	if choice, ok := flag.Value.(cli.Choice); ok {
		return cobra.FixedCompletions(choice.Allowed, cobra.ShellCompDirectiveNoFileComp)
	}
	word, _ := pflag.UnquoteUsage(flag)
	from := map[string]source{"WORKFLOW": workflows, "STEP": stepsInFiles, "KIND/NAME": stored}[word]
	if from == nil {
		return nil
	}
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		names, directive := request{g, cmd, args, prefix}.offer(from)
		if len(names) > 0 && strings.HasSuffix(names[0], "/") {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		return names, directive
	}
}

func (r request) offer(from source) ([]cobra.Completion, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	r.cmd.SetContext(ctx)
	r.cmd.SetErr(io.Discard)
	names := slices.DeleteFunc(from(r), func(name string) bool { return !strings.HasPrefix(name, r.prefix) })
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// ask calls the server, which gets no second chance.
func (r request) ask(call func(ctx context.Context, s cli.Session)) {
	_ = r.globals.Connected(func(ctx context.Context, s cli.Session, _ []string) error {
		s.Client.Patience = 0
		call(ctx, s)
		return nil
	})(r.cmd, nil)
}

// files reads the manifests that the command line has named so far.
func (r request) files() *manifest.Input {
	files, _ := manifest.Expand(r.args)
	return manifest.Load(strings.NewReader(""), files, false)
}
