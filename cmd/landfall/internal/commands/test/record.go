package test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/manifest"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/recording"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/testfile"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/workflowtest"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type recordCommand struct {
	workflow           string
	force, keepOutputs bool

	// target is the test's file, and sources are the workflow's.
	target  string
	sources []string
	// secrets are the values that a local run got from the user's environment.
	secrets []string
}

func (c *recordCommand) run(cmd *cobra.Command, runner *workflowtest.Runner, paths []string) error {
	for _, path := range paths {
		switch {
		case !manifest.IsTest(path):
			c.sources = append(c.sources, path)
		case c.target != "":
			return usage.Errorf("--record writes one file, but both %s and %s are named", c.target, path)
		default:
			c.target = path
		}
	}
	local, err := kept.Meant(cmd, runner.Console.Globals, c.workflow)
	if err != nil {
		return err
	}
	if local == nil {
		return runner.Console.Connected(func(ctx context.Context, s cli.Session, _ []string) error { return c.record(ctx, s, runner) })(cmd, nil)
	}
	if c.workflow = local.Workflow.GetName(); c.sources == nil {
		c.sources = slices.Clone(local.Paths)
	}
	for _, name := range local.Runtime.Env {
		c.secrets = append(c.secrets, os.Getenv(name))
	}
	return local.Read(cmd.Context(), runner.Console, func(ctx context.Context, s cli.Session) error { return c.record(ctx, s, runner) })
}

func (c *recordCommand) record(ctx context.Context, s cli.Session, runner *workflowtest.Runner) (err error) {
	run, err := s.Client.Get(ctx, s.Namespace(), c.workflow)
	if err != nil {
		return err
	}
	if !client.Ended(run.Workflow.GetPhase()) {
		return fmt.Errorf("workflow %s has not ended: wait for it first", run.Workflow.GetName())
	}
	c.target = cmp.Or(c.target, c.defaultTarget(run))
	if _, err := os.Lstat(c.target); err == nil && !c.force {
		return usage.Errorf("%s exists: name another *.test.yaml file, or overwrite it with --force", c.target)
	}
	written := []string{c.target}
	if sibling := testfile.Sibling(c.target); c.sources == nil {
		c.sources = []string{sibling}
		switch err := saveWorkflow(ctx, s, run, sibling); {
		case err == nil:
			written = append(written, sibling)
		case !errors.Is(err, fs.ErrExist):
			return err
		}
	}
	text, note, err := c.compose(ctx, run, runner)
	if err == nil {
		err = create(c.target, text, c.force)
	}
	if err != nil && len(written) > 1 {
		return errors.Join(err, os.Remove(written[1]))
	} else if err != nil {
		return err
	}
	fmt.Fprintln(s.Stdout, render.Clean("Wrote "+strings.Join(written, " and ")+"."+note))
	return nil
}

// defaultTarget is beside the workflow's first file, or else here under the name that its runs share.
func (c *recordCommand) defaultTarget(run *client.Run) string {
	if len(c.sources) > 0 && manifest.HasExtension(c.sources[0]) {
		return relative(".", testfile.Beside(c.sources[0]))
	}
	var stored spec.Workflow
	_ = json.Unmarshal([]byte(run.Manifest), &stored) // The recording will report it.
	name := cmp.Or(stored.Labels[spec.LabelCronWorkflow], strings.TrimRight(stored.GenerateName, "-."), run.Workflow.GetName())
	return filepath.Base(name) + ".test.yaml"
}

// relative gives a path from a directory, if there is one.
func relative(dir, path string) string {
	from, _ := filepath.Abs(dir) // Without a working directory, Rel fails.
	to, _ := filepath.Abs(path)
	if short, err := filepath.Rel(from, to); err == nil {
		return filepath.ToSlash(short)
	}
	return path
}

// compose gives the text of a test that passes, and what the user should know of it.
func (c *recordCommand) compose(ctx context.Context, run *client.Run, runner *workflowtest.Runner) (_ []byte, note string, _ error) {
	options := recording.Options{Run: run, Secrets: c.secrets, PassedEnv: len(c.secrets) > 0, KeepOutputs: c.keepOutputs}
	name := c.readSources(runner.Console, run, &options)
	var text bytes.Buffer
	options.Replay = func(file *testfile.File) (*workflowtest.Result, error) {
		file.Workflow, file.Files = name, nil
		for _, source := range c.sources {
			file.Files = append(file.Files, relative(filepath.Dir(c.target), source))
		}
		if slices.Equal(file.Files, []string{filepath.Base(testfile.Sibling(c.target))}) {
			file.Files = nil
		}
		text.Reset()
		if err := render.YAML(&text, file); err != nil {
			return nil, err
		}
		loaded, problems := testfile.Load(c.target, text.Bytes())
		if problems.Refuse() {
			return &workflowtest.Result{Problems: problems}, nil
		}
		return runner.Run(ctx, loaded, &loaded.Tests[0])
	}
	recorded, err := recording.Record(options)
	if err != nil {
		return nil, "", err
	}
	if recorded.Redacted > 0 {
		note = fmt.Sprintf(" It has stand-ins for %s that may come from a Secret.", count(recorded.Redacted, "value"))
	}
	if err := manifest.Err(recorded.Result.Problems); err != nil {
		return nil, "", manifest.Report(runner.Console, recorded.Result.Problems)
	}
	if !recorded.Result.Passed() {
		return nil, "", c.differs(run, recorded)
	}
	return text.Bytes(), note, nil
}

// readSources adds what the workflow's files say to the options. It gives the name by which a test must pick the
// workflow, if they have several.
func (c *recordCommand) readSources(con cli.Console, run *client.Run, options *recording.Options) (name string) {
	// The replay reports their problems.
	bundle, problems := manifest.ReadBundle(con, c.sources, manifest.BundleOptions{})
	if problems.Refuse() {
		var stored spec.Workflow
		_ = json.Unmarshal([]byte(run.Manifest), &stored)
		own := cmp.Or(stored.Labels[spec.LabelCronWorkflow], stored.GenerateName, stored.Name)
		if picked, _ := manifest.ReadBundle(con, c.sources, manifest.BundleOptions{Name: own}); picked != nil {
			bundle, name = picked, own
		}
	}
	if bundle == nil {
		return ""
	}
	options.Entrypoint = bundle.Workflow.Workflow.Spec.Entrypoint
	for _, secret := range bundle.Secrets {
		for _, value := range secret.Data {
			options.Secrets = append(options.Secrets, string(value))
		}
		for _, value := range secret.StringData {
			options.Secrets = append(options.Secrets, value)
		}
	}
	return name
}

func (c *recordCommand) differs(run *client.Run, recorded recording.Recording) error {
	var text strings.Builder
	fmt.Fprintf(&text, "no test was written, since %s does not do again what %s did:", strings.Join(c.sources, ", "), run.Workflow.GetName())
	for _, failure := range recorded.Result.Failures[:min(len(recorded.Result.Failures), 5)] {
		if text.WriteString("\n  " + failure.Message); failure.Expected != "" {
			fmt.Fprintf(&text, ": it was %s, and is now %s", failure.Expected, failure.Got)
		}
	}
	text.WriteString("\nName the workflow's files as they were then, and those of its ConfigMaps.")
	if recorded.Redacted > 0 && !c.keepOutputs {
		text.WriteString("\nIf it depends on the outputs of a step that can read a Secret, and those hold none, add --keep-outputs.")
	}
	return errors.New(text.String())
}

// saveWorkflow writes a run's manifest, and the stored templates as it had them, to a new file.
func saveWorkflow(ctx context.Context, s cli.Session, run *client.Run, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	workflow, err := recording.Workflow(run)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := render.YAML(&text, workflow); err != nil {
		return err
	}
	for _, used := range run.Workflow.GetTemplates() {
		stored, err := storedTemplate(ctx, s, run.Workflow.GetNamespace(), used)
		if err != nil {
			return fmt.Errorf("read the template %s: %w", used.GetName(), err)
		}
		text.WriteString("---\n")
		if err := render.YAML(&text, stored); err != nil {
			return err
		}
	}
	return create(path, text.Bytes(), false)
}

func storedTemplate(ctx context.Context, s cli.Session, namespace string, used *landfallv1.TemplateRevision) (*spec.Workflow, error) {
	if used.GetClusterScope() {
		namespace = ""
	}
	found, err := s.Client.Template(ctx, namespace, used.GetName(), used.GetRevision())
	if err != nil {
		return nil, err
	}
	var stored spec.Workflow
	err = json.Unmarshal([]byte(found.GetManifest()), &stored)
	plain := &spec.Workflow{TypeMeta: stored.TypeMeta, Spec: stored.Spec}
	plain.Name = stored.Name
	return plain, err
}

func create(path string, text []byte, overwrite bool) error {
	mode := os.O_EXCL
	if overwrite {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}
