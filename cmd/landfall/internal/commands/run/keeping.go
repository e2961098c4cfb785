package run

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// keeping keeps the run in the cache if it can. Trouble with the cache is only ever a warning.
type keeping struct {
	con cli.Console
	// keeper is nil if the run is not kept.
	keeper *kept.Keeper
	// last is the workflow's summary once it has ended.
	last *landfallv1.Workflow
}

// keep also points the options at the run's directory.
func keep(con cli.Console, paths []string, bundle *manifest.Bundle, local *server.LocalOptions) (*keeping, error) {
	k := &keeping{con: con}
	limits, err := kept.LimitsFromEnv()
	if err != nil || limits.Bytes == 0 {
		return k, err
	}
	if k.keeper, err = kept.Begin(originOf(paths, bundle, *local), limits); err != nil {
		k.warn("this run is not kept", err)
		return k, nil
	}
	local.StateDir = k.keeper.Dir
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
