package run

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/debugger"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator"
)

// keeping keeps the run in the cache if it can. Trouble with the cache is only ever a warning.
type keeping struct {
	con cli.Console
	// keeper is nil if the run is not kept.
	keeper *kept.Keeper
	// last is the workflow's summary once it has ended.
	last *landfallv1.Workflow
}

// keep also points the options at the run's directory, and at those of the runs to resume.
func keep(con cli.Console, paths []string, bundle *manifest.Bundle, local *server.LocalOptions) (*keeping, error) {
	k := &keeping{con: con}
	limits, err := kept.LimitsFromEnv()
	if err != nil {
		return nil, err
	}
	if limits.Bytes > 0 {
		k.keeper, err = kept.Begin(originOf(paths, bundle, *local), limits)
		k.warn("this run is not kept", err)
	}
	if k.keeper == nil {
		if local.Journal.Resume {
			fmt.Fprintln(con.Notices, "warning: --resume needs the kept runs, so all steps will run")
		}
		return k, nil
	}
	if local.StateDir = k.keeper.Dir; local.Journal.Resume {
		for _, run := range k.keeper.Earlier() {
			local.Journal.Earlier = append(local.Journal.Earlier, orchestrator.EarlierRun{Name: run.Workflow.GetName(), Dir: run.Dir})
		}
	}
	return k, nil
}

func originOf(paths []string, bundle *manifest.Bundle, local server.LocalOptions) kept.Origin {
	workflow := bundle.Workflow.Workflow
	origin := kept.Origin{ConfigFile: lasting(local.ConfigFile), Runtime: local.RuntimeOptions, FixedName: workflow.Name != ""}
	for _, path := range paths {
		if path = lasting(path); path != "" {
			origin.Paths = append(origin.Paths, path)
		}
	}
	// What came through a pipe is known by where it was run, and by its name.
	origin.Source = cmp.Or(lasting(bundle.Workflow.Document.File), fmt.Sprintf("%s in %s", cmp.Or(workflow.Name, workflow.GenerateName), lasting(".")))
	return origin
}

// lasting gives the absolute path of a file or directory that can be read again, or else "".
func lasting(path string) string {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return ""
	}
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	return path
}

func (k *keeping) warn(what string, err error) {
	if err != nil {
		fmt.Fprintln(k.con.Notices, render.CleanLines(fmt.Sprintf("warning: %s: %v", what, err)))
	}
}

func (k *keeping) started(workflow *landfallv1.Workflow) {
	if k.keeper != nil {
		k.warn("this run is not kept", k.keeper.Started(workflow))
	}
}

func (k *keeping) observe(update client.Update) {
	if client.Ended(update.Workflow.GetPhase()) {
		k.last = update.Workflow
	}
}

// advise says what to do next about a workflow that has ended badly.
func (k *keeping) advise(run *client.Run) {
	if k.keeper == nil || !client.EndedBadly(run.Workflow.GetPhase()) {
		return
	}
	name := render.Clean(run.Workflow.GetName())
	if k.keeper.FixedName && k.con.NamesServer() {
		name += " --local"
	}
	fmt.Fprintf(k.con.Notices, "See 'landfall why %s'. After an edit, --resume runs only what has changed or failed.\n", name)
	if debugger.HasFailedStep(run) {
		fmt.Fprintf(k.con.Notices, "'landfall debug %s' opens a shell in the step that failed.\n", name)
	}
}

// end comes after the services have stopped.
func (k *keeping) end() {
	if k.keeper == nil {
		return
	}
	tooLarge, err := k.keeper.End(k.last)
	k.warn("the kept runs could not be brought up to date", err)
	if tooLarge {
		fmt.Fprintf(k.con.Notices, "warning: this run is larger than %s allows, so it is kept only until the next has ended\n", kept.SizeVariable)
	}
}
