package commands

import (
	"slices"

	"github.com/spf13/cobra"
)

func init() { cobra.EnableCommandSorting = false }

// helpGroups sort the commands in `landfall --help` by what the user is doing. Any other comes last.
var helpGroups = []struct {
	title    string
	commands []string
}{
	{"Write a workflow:", []string{"run", "plan", "test", "debug", "lint", "schema"}},
	{"Look at workflows:", []string{"list", "get", "logs", "why", "watch", "wait", "cp"}},
	{"Start and steer workflows on a server:", []string{"submit", "retry", "resubmit", "suspend", "resume", "node", "stop", "terminate", "delete", "archive"}},
	{"Store things on a server:", []string{"apply", "template", "cluster-template", "cron", "event-binding", "secret", "configmap", "sync"}},
	{"Operate a server:", []string{"server", "doctor", "backup", "restore"}},
	{"Move from Argo:", []string{"import", "convert"}},
}

// addInGroups adds commands to the root, in the order of the help.
func addInGroups(root *cobra.Command, commands []*cobra.Command) {
	for _, group := range helpGroups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, name := range group.commands {
			if i := slices.IndexFunc(commands, func(cmd *cobra.Command) bool { return cmd.Name() == name }); i >= 0 {
				commands[i].GroupID = group.title
				root.AddCommand(commands[i])
				commands = slices.Delete(commands, i, i+1)
			}
		}
	}
	root.AddCommand(commands...)
}
