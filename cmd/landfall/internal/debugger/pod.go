package debugger

import (
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server"
	"github.com/landfall-workflows/landfall/pkg/artifact/archive"
	"github.com/landfall-workflows/landfall/pkg/artifact/filestream"
	"github.com/landfall-workflows/landfall/pkg/client"
	orchestratorv1 "github.com/landfall-workflows/landfall/proto/landfall/orchestrator/v1"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/podmanager"
)

// progressInterval is how often a slow start says what it waits for, if that has changed.
const progressInterval = 2 * time.Second

// pod is the one that a shell runs in, and the services that exist for its sake.
type pod struct {
	con               Console
	plan              *podmanager.ShellPlan
	services          *server.Pods
	namespace, runUID string
	shownWait         string

	snapshots      chan *orchestratorv1.AttemptSnapshot
	offers         chan server.Offer
	closed         chan struct{}
	shutdown       func() error
	dismissSweeper func()
}

func startPod(ctx context.Context, con Console, plan *podmanager.ShellPlan, namespace string, options server.LocalOptions) (p *pod, err error) {
	p = &pod{
		con: con, plan: plan, namespace: namespace, runUID: "debug-" + strings.ToLower(rand.Text()),
		snapshots: make(chan *orchestratorv1.AttemptSnapshot), offers: make(chan server.Offer, 1), closed: make(chan struct{}),
	}
	options.Debugger = p.take
	p.services, p.shutdown, err = server.StartPods(ctx, options, func(snapshot *orchestratorv1.AttemptSnapshot) {
		select {
		case p.snapshots <- snapshot:
		case <-p.closed:
		}
	})
	if err != nil {
		return nil, err
	}
	if p.dismissSweeper, err = startSweeper(leftovers{p.services.Dir, options.Runtime == server.DockerRuntime}); err != nil {
		return nil, errors.Join(fmt.Errorf("start the process that cleans up after a kill: %w", err), p.shutdown())
	}
	return p, nil
}

// take holds the shell's container and the idle ones. It lets go of one that has failed before the shell's could start.
func (p *pod) take(offer server.Offer) {
	if offer.GetSession().GetContainer() == p.plan.Container {
		p.offers <- offer
	} else if offer.GetReport().GetCause() != landfallv1.Cause_CAUSE_UNSPECIFIED {
		return
	}
	<-p.closed
}

func (p *pod) close() error {
	defer p.dismissSweeper()
	close(p.closed)
	return p.shutdown()
}

// copyInputs fills the pod's own store, from the run's and from the user's files.
func (p *pod) copyInputs(ctx context.Context, source *client.Client, run *client.Run, supplied map[string]string) error {
	for _, input := range slices.Clone(p.plan.Inputs) {
		if input.Stored == nil {
			continue // The pod fetches it. ReadArtifact would start a workflow to do so.
		}
		put := func(files *filestream.Reader) error {
			return p.services.PutArtifact(ctx, p.namespace, input.Stored.Key, files)
		}
		if path, isSupplied := supplied[input.Name]; isSupplied {
			if err := withPacked(path, put); err != nil {
				return fmt.Errorf("--artifact %s: %w", input.Name, err)
			}
			continue
		}
		slow := time.AfterFunc(progressInterval, func() { say(p.con.Console, "Fetching the input artifact "+input.Name+".") })
		err := source.ReadArtifact(ctx, run, input.ArtifactLocation, put)
		switch slow.Stop(); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && (!input.Optional || status.Code(err) != codes.NotFound):
			p.plan.DropInput(input.Name, strings.TrimPrefix(p.con.Explain(err), "Error: "))
		}
	}
	return nil
}

// withPacked gives read a file or a directory as a step would have stored it.
func withPacked(path string, read func(*filestream.Reader) error) error {
	packed, packing := io.Pipe()
	defer packed.Close()
	go func() { packing.CloseWithError(archive.Tar(packing, path, gzip.NoCompression)) }()
	name := filestream.Whole
	return read(filestream.NewReader(func() (*landfallv1.ArtifactPiece, error) {
		buffer := make([]byte, chunkSize)
		count, err := packed.Read(buffer)
		piece := &landfallv1.ArtifactPiece{Name: name, Data: buffer[:count]}
		name = ""
		return piece, err
	}))
}

// awaitOffer launches the pod. If an input or an init container fails, it does so again without that.
func (p *pod) awaitOffer(ctx context.Context) (server.Offer, error) {
	for try := 0; ; try++ {
		launch, err := p.plan.Launch(fmt.Sprint(p.runUID, "-", try))
		if err == nil {
			err = p.order(ctx, &podmanagerv1.Order{Kind: &podmanagerv1.Order_Launch{Launch: launch}})
		}
		if err != nil {
			return server.Offer{}, err
		}
		offer, ending, err := p.await(ctx, launch.GetAttemptId())
		if ending == nil {
			go p.discardSnapshots()
			return offer, err
		}
		if !p.plan.Avoid(ending.GetCause(), ending.GetMessage()) {
			return offer, errors.New("the step's container did not start: " + ending.GetMessage())
		}
		release := &podmanagerv1.Release{AttemptId: launch.GetAttemptId(), Abandoned: true}
		if err := p.order(ctx, &podmanagerv1.Order{Kind: &podmanagerv1.Order_Release{Release: release}}); err != nil {
			return offer, err
		}
	}
}

func (p *pod) order(ctx context.Context, order *podmanagerv1.Order) error {
	order.RunUid, order.Namespace = p.runUID, p.namespace
	_, err := p.services.PodManager.Accept(ctx, &podmanagerv1.AcceptRequest{Orders: []*podmanagerv1.Order{order}})
	return err
}

// await takes a pod that is blocked for one that has ended, since the user is waiting.
func (p *pod) await(ctx context.Context, attemptID string) (server.Offer, *orchestratorv1.Ending, error) {
	var latest *orchestratorv1.AttemptSnapshot
	for progress := time.Tick(progressInterval); ; {
		select {
		case offer := <-p.offers:
			return offer, nil, nil
		case snapshot := <-p.snapshots:
			if snapshot.GetAttemptId() == attemptID && snapshot.GetVersion() > latest.GetVersion() {
				latest = snapshot
			}
		case <-progress:
			if message := latest.GetWait().GetMessage(); message != p.shownWait {
				p.shownWait = message
				say(p.con.Console, "Waiting: "+message)
			}
		case <-ctx.Done():
			return server.Offer{}, nil, context.Cause(ctx)
		}
		if wait := latest.GetWait(); wait.GetReason() == landfallv1.WaitReason_WAIT_REASON_POD_BLOCKED {
			return server.Offer{}, &orchestratorv1.Ending{Message: wait.GetMessage()}, nil
		} else if ending := latest.GetEnding(); ending != nil {
			return server.Offer{}, ending, nil
		}
	}
}

func (p *pod) discardSnapshots() {
	for {
		select {
		case <-p.snapshots:
		case <-p.closed:
			return
		}
	}
}
