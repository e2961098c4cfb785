// Package test has `landfall test`, which runs the tests of workflows, and records them from real runs.
package test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server/config"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/workflowtest"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

type testCommand struct {
	runner  workflowtest.Runner
	only    string
	junit   string
	verbose bool
	record  recordCommand
}

// Command gives `landfall test`.
func Command(g *cli.Globals) *cobra.Command {
	c := &testCommand{}
	cmd := &cobra.Command{
		Use:   "test [FILE|DIRECTORY...]",
		Short: "Test workflows with mocked steps and a virtual clock",
		Long: `Run the tests in *.test.yaml files, which a directory is searched for. The default is this directory.
A test runs its workflow on the real engine, and starts only the steps that it allows to run.
For report.yaml, this is a whole report.test.yaml:

  tests:
    - name: gives up after three tries
      mocks:
        - {step: fetch, exitCode: 1}
      expect:
        phase: Failed
        steps:
          - {step: fetch, tries: 3}

docs/write/testing.md has the whole format. The exit code is 0 if all tests pass, 1 if one
fails, and 2 if a file has a problem.

With --record, write a test from a real run. The arguments are then the workflow's files and
the *.test.yaml file to write, and may be left out.`,
		Example: `  landfall test report.test.yaml
  landfall test workflows/ --run retries --junit results.xml
  landfall test --record @latest`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			cmd.SetContext(ctx)
			if err := c.prepare(cmd, g.Console(cmd)); err != nil {
				return usage.Wrap(err)
			}
			if cmd.Flags().Changed("record") {
				return c.record.run(cmd, &c.runner, paths)
			}
			g.Local = true
			return c.run(ctx, paths)
		},
	}
	c.addFlags(cmd)
	return cmd
}

func (c *testCommand) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.only, "run", "", "run only the tests whose names match this `REGEXP`")
	flags.StringVar(&c.junit, "junit", "", "also write the results to this `FILE`, as JUnit XML")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "show the steps of the tests that pass too")
	flags.DurationVar(&c.runner.Timeout, "timeout", 5*time.Minute, "fail a test after this `DURATION` of real time")
	flags.StringVar(&c.runner.Local.ConfigFile, "config", "", "take the server's settings, such as workflowDefaults, from this `FILE`")
	c.runner.Local.AddFlags(flags)
	flags.StringVar(&c.record.workflow, "record", "", "write a test from the run of this `WORKFLOW`, on a server or on this machine")
	flags.BoolVar(&c.record.force, "force", false, "with --record, overwrite the test's file")
	flags.BoolVar(&c.record.keepOutputs, "keep-outputs", false, "with --record, do not redact the outputs of steps that can read a Secret")
	kept.AddFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("record", "run")
	cmd.MarkFlagsMutuallyExclusive("record", "junit")
}

func (c *testCommand) prepare(cmd *cobra.Command, con cli.Console) (err error) {
	for _, name := range []string{"force", "keep-outputs", "local"} {
		if cmd.Flags().Changed(name) && !cmd.Flags().Changed("record") {
			return fmt.Errorf("--%s is for --record", name)
		}
	}
	if c.runner.Timeout <= 0 {
		return errors.New("--timeout must be more than 0")
	}
	slog.SetDefault(slog.New(render.NewLogHandler(con.Notices)))
	c.runner.Console = con
	c.runner.Config, err = config.Load(c.runner.Local.ConfigFile)
	return cmp.Or(err, c.runner.Local.CheckFlags())
}

func (c *testCommand) run(ctx context.Context, paths []string) error {
	only, err := regexp.Compile(c.only)
	if err != nil {
		return usage.Errorf("--run: %w", err)
	}
	files, err := c.find(paths)
	if err != nil {
		return err
	}
	r := newReport(c.runner.Console, c.verbose)
	for _, name := range files {
		if err := c.runFile(ctx, r, name, only); err != nil {
			return err
		}
	}
	if c.junit != "" {
		if err := r.writeJUnit(c.junit); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	return r.conclude(c.only)
}

// find gives each test's file once. A workflow's own file stands for the tests beside it.
func (c *testCommand) find(paths []string) (files []string, _ error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	found, problems := manifest.ExpandTests(paths)
	for _, path := range found {
		if _, err := os.Stat(path); err == nil && !manifest.IsTest(path) {
			beside := testfile.Beside(path)
			if _, err := os.Stat(beside); err == nil {
				path = beside
			} else if !slices.ContainsFunc(found, manifest.IsTest) {
				problems = append(problems, spec.Problem{File: path, Message: "this is no test, and has none beside it", Fix: "write one in " + beside})
			} else {
				continue // A pattern such as *.yaml has named it.
			}
		}
		if !slices.Contains(files, path) {
			files = append(files, path)
		}
	}
	if err := manifest.Report(c.runner.Console, problems); err != nil || len(files) > 0 {
		return files, err
	}
	return nil, usage.Errorf("there is no *.test.yaml file in %s", paths[0])
}

func (c *testCommand) runFile(ctx context.Context, r *report, path string, only *regexp.Regexp) error {
	var file *testfile.File
	name, data, problems := manifest.Read(c.runner.Console.Stdin, path)
	if problems == nil {
		file, problems = testfile.Load(name, data)
	}
	if r.addFile(name, problems); problems.Refuse() {
		return nil
	}
	for i := range file.Tests {
		test, began := &file.Tests[i], time.Now()
		if !only.MatchString(test.Name) {
			continue
		}
		result, err := c.runner.Run(ctx, file, test)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			return fmt.Errorf("%s:%d: %w", name, file.Line(test.Field), err)
		}
		r.addTest(file, test, result, time.Since(began))
	}
	return nil
}
