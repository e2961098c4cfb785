package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/cli"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/doctor"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/render"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type doctorCommand struct {
	account string
	image   string
	timeout time.Duration
}

func newDoctorCommand(g *cli.Globals) *cobra.Command {
	c := &doctorCommand{}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Run a probe in a namespace, and name what is in its way",
		Long: `Run a small workflow that needs no image but the executor's, and say how far it came.
Then name what else bears on steps there: policies, meshes, limits, missing permissions and the database.
A probe that passes is deleted. One that fails stays for a while, so that you can look at its pod.`,
		Example: `  landfall doctor -n data
  landfall doctor -n data --serviceaccount etl --timeout 5m
  landfall doctor -n data --image registry.example.com/etl:1`,
		Args: cobra.NoArgs,
		RunE: g.Connected(c.run),
	}
	cmd.Flags().StringVar(&c.account, "serviceaccount", "", "run the probe under the service account of this `NAME`")
	cmd.Flags().StringVar(&c.image, "image", "", "also read the entry point of this `IMAGE`, as for a step with no command")
	cmd.Flags().DurationVar(&c.timeout, "timeout", time.Minute, "how long the probe may make no progress")
	return cmd
}

func (c *doctorCommand) run(ctx context.Context, s cli.Session, _ []string) error {
	if c.timeout <= 0 {
		return usage.Errorf("--timeout is %s, but must be more than 0", c.timeout)
	}
	s.Client.Patience = c.timeout
	info, err := s.Client.Info(ctx)
	if err := check(s.Console, "the server answers", err); err != nil {
		return err
	}
	name, err := c.probe(ctx, s, info.GetVersion())
	// The conditions help most after a failed probe, so they are printed before its error is returned.
	inspectErr := c.inspect(ctx, s, name, info.GetUser())
	if err != nil {
		return err
	}
	if _, err := s.Client.Workflows.DeleteWorkflow(ctx, &landfallv1.DeleteWorkflowRequest{Namespace: s.Namespace(), Name: name}); err != nil {
		fmt.Fprintf(s.Notices, "The probe %s could not be deleted, and will remove itself.\n", name)
	}
	if inspectErr != nil {
		return inspectErr
	}
	fmt.Fprintf(s.Stdout, "Steps can run in the namespace %s.\n", render.Clean(s.Namespace()))
	return nil
}

// probe submits the probe and follows it. The name is empty if the server did not accept it.
func (c *doctorCommand) probe(ctx context.Context, s cli.Session, version string) (name string, err error) {
	manifest, err := json.Marshal(spec.Probe(c.account))
	if err != nil {
		return "", err
	}
	response, err := s.Client.Submit(ctx, &landfallv1.SubmitWorkflowRequest{Namespace: s.Namespace(), Manifest: string(manifest)})
	if err := check(s.Console, fmt.Sprintf("Landfall %s takes your workflow in the namespace %s", version, s.Namespace()), err); err != nil {
		return "", err
	}
	name = response.GetWorkflow().GetName()
	found, err := c.follow(ctx, s, name)
	if err == nil && found.Next != doctor.Done {
		fmt.Fprint(s.Stdout, s.Style(s.Stdout).Diagnosis(found, s.Namespace()))
		err = fmt.Errorf("the probe %s did not pass; it will remove itself", name)
	}
	return name, err
}

// inspect prints the conditions that the connection and the server show, and fails if one is an error.
func (c *doctorCommand) inspect(ctx context.Context, s cli.Session, probe string, user *landfallv1.User) error {
	var header metadata.MD
	var server peer.Peer
	request := &landfallv1.InspectNamespaceRequest{Namespace: s.Namespace(), Name: probe, Image: c.image, ServiceAccount: c.account}
	response, err := s.Client.Doctor.InspectNamespace(ctx, request, grpc.Header(&header), grpc.Peer(&server))
	connection := doctor.Connection{Now: time.Now(), User: user, Header: header, Auth: server.AuthInfo}
	for _, condition := range append(connection.Conditions(), response.GetConditions()...) {
		fmt.Fprint(s.Stdout, s.Style(s.Stdout).Condition(condition))
		if condition.GetSeverity() == landfallv1.Severity_SEVERITY_ERROR {
			err = errors.New("a check did not pass")
		}
	}
	return err
}

// check prints a check's line, and passes its error on.
func check(c cli.Console, what string, err error) error {
	fmt.Fprint(c.Stdout, c.Style(c.Stdout).Check(what, err == nil))
	return err
}

// follow prints the checks as they pass, until the probe has ended or has stood still for too long.
func (c *doctorCommand) follow(ctx context.Context, s cli.Session, name string) (found doctor.Diagnosis, _ error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stalled := time.AfterFunc(c.timeout, cancel)
	defer stalled.Stop()
	nodes, passed := client.Nodes{}, doctor.Start
	for update, err := range s.Client.Watch(ctx, s.Namespace(), name) {
		if ctx.Err() != nil {
			break
		} else if err != nil {
			return found, err
		}
		nodes.Add(update.Changed)
		for found = doctor.Diagnose(update.Workflow, nodes); passed < found.Next; passed++ {
			fmt.Fprint(s.Stdout, s.Style(s.Stdout).Check(passed.String(), true))
			stalled.Reset(c.timeout)
		}
	}
	return found, nil
}
