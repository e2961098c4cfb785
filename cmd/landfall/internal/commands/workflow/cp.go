package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/kept"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/selector"
	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type cpCommand struct {
	nodeID, templateName, artifactName, layout string
}

// download is one artifact, and the file or directory that it becomes.
type download struct {
	spec.Artifact
	definition, to string
	// step is the ID of its node or, for a try, of the node that holds the tries.
	step string
}

func newCpCommand(g *cli.Globals) *cobra.Command {
	c := &cpCommand{}
	cmd := &cobra.Command{
		Use:   "cp WORKFLOW DIR",
		Short: "Copy a workflow's output artifacts to this machine",
		Example: `  landfall cp @latest out
  landfall cp nightly-x7k2p out --artifact-name report --path '{templateName}'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return errors.New("give " + selector.WorkflowArg + ", and a directory to copy to")
			}
			return nil
		},
	}
	kept.Reading(g, cmd, c.run)
	flags := cmd.Flags()
	flags.StringVar(&c.nodeID, "node-id", "", "only the artifacts of the node with this `ID`")
	flags.StringVar(&c.templateName, "template-name", "", "only those of the template with this `NAME`")
	flags.StringVar(&c.artifactName, "artifact-name", "", "only those with this `NAME`")
	flags.StringVar(&c.layout, "path", "{namespace}/{workflowName}/{nodeId}/outputs/{artifactName}",
		"the `DIR` for each artifact, which may also use {templateName}")
	return cmd
}

func (c *cpCommand) run(ctx context.Context, s cli.Session, args []string) error {
	run, err := s.Client.Get(ctx, s.Namespace(), args[0])
	if err != nil {
		return err
	}
	downloads, err := c.find(run, args[1])
	if err != nil {
		return err
	}
	if len(downloads) == 0 {
		return fmt.Errorf("workflow %s has no such output artifacts", run.Workflow.GetName())
	}
	return cli.Each(downloads, func(d download) error {
		if err := d.save(ctx, s, run); err != nil {
			return fmt.Errorf("artifact %q: %w", d.Name, err)
		}
		fmt.Fprintln(s.Stdout, render.Clean(d.to))
		return nil
	})
}

func (c *cpCommand) find(run *client.Run, dir string) (downloads []download, err error) {
	matches := func(wanted, value string) bool { return wanted == "" || wanted == value }
	for _, node := range run.Nodes.InOrder() {
		for _, artifact := range node.GetOutputs().GetArtifacts() {
			if !matches(c.nodeID, node.GetId()) || !matches(c.templateName, node.GetTemplateName()) || !matches(c.artifactName, artifact.GetName()) {
				continue
			}
			var d download
			if err := json.Unmarshal([]byte(artifact.GetDefinition()), &d.Artifact); err != nil {
				return nil, fmt.Errorf("artifact %q: %w", artifact.GetName(), err)
			}
			d.Name = artifact.GetName()
			below := strings.NewReplacer(
				"{namespace}", fileName(run.Workflow.GetNamespace()), "{workflowName}", fileName(run.Workflow.GetName()),
				"{nodeId}", fileName(node.GetId()), "{templateName}", fileName(node.GetTemplateName()), "{artifactName}", fileName(d.Name),
			).Replace(c.layout)
			d.to = filepath.Join(dir, below, fileName(path.Base(cmp.Or(d.Key(), d.Name))))
			if d.step = node.GetId(); node.GetHook() == "" && run.Nodes[node.GetParentId()].GetType() == landfallv1.NodeType_NODE_TYPE_RETRY {
				d.step = node.GetParentId()
			}
			d.definition = artifact.GetDefinition()
			downloads = append(downloads, d)
		}
	}
	return withoutRepeats(downloads), nil
}

// withoutRepeats keeps the last of a retried step's downloads that have one source or one destination. The
// step has its last try's outputs too, and a --path may give all tries the same place.
func withoutRepeats(downloads []download) (rest []download) {
	seen := map[[3]string]bool{}
	for _, d := range slices.Backward(downloads) {
		if from, to := [3]string{d.step, d.definition, d.Name}, [3]string{d.step, d.to, d.Name}; !seen[from] && !seen[to] {
			rest, seen[from], seen[to] = append(rest, d), true, true
		}
	}
	slices.Reverse(rest)
	return rest
}

// fileName keeps what a workflow chose from leading out of the user's directory.
func fileName(name string) string {
	if name = strings.NewReplacer("/", "_", `\`, "_").Replace(name); !filepath.IsLocal(name) || name == "." {
		return "_"
	}
	return name
}

func (d download) save(ctx context.Context, s cli.Session, run *client.Run) error {
	if d.Raw == nil {
		return s.Client.ReadArtifact(ctx, run, d.ArtifactLocation, func(files *filestream.Reader) error { return files.Save(d.to) })
	}
	if err := os.MkdirAll(filepath.Dir(d.to), 0o755); err != nil {
		return err
	}
	return os.WriteFile(d.to, []byte(d.Raw.Data), 0o644)
}
