package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/landfall-workflows/landfall/cmd/landfall/internal/server/config"
	"github.com/landfall-workflows/landfall/cmd/landfall/internal/usage"
	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/services/gateway"
	"github.com/landfall-workflows/landfall/services/intake"
)

// withIntake adds the intake to a whole server whose config asks for it. `landfall run` takes no
// objects, even when it is given a server's config.
func (o Options) withIntake(c config.File) Options {
	o.hasIntake = c.Intake != nil && !o.temporary
	whole := !slices.ContainsFunc(Services, func(service Service) bool { return !o.runs(service) })
	if whole && o.hasIntake && !o.runs(Intake) {
		o.Services = append(slices.Clone(o.Services), Intake)
	}
	return o
}

// runsElsewhere reports whether the installation has a service, but not in this process.
func (o Options) runsElsewhere(service Service) bool {
	return !o.runs(service) && (service != Intake || o.hasIntake)
}

// addIntake gives the intake a gateway of its own, with no port. Its calls are then audited like
// anyone's, and it needs no token of the operator's however users sign in.
func (s *Server) addIntake(ctx context.Context) error {
	if s.config.Intake == nil {
		return usage.Errorf("the --config file must say what to watch, as in `intake: {namespaces: [default]}`")
	}
	settings, signIn := gateway.ForOneUser(identity.Intake)
	ownGateway, err := gateway.New(ctx, gateway.Options{
		Orchestrator: s.peers[Orchestrator], Collector: s.peers[Collector], Scheduler: s.peers[Scheduler], Logger: slog.Default(),
		Config: settings,
	})
	if err != nil {
		return err
	}
	service, err := intake.New(intake.Options{API: ownGateway.Conn(), Settings: *s.config.Intake, InstanceID: s.config.InstanceID})
	if err != nil {
		return errors.Join(err, ownGateway.Conn().Close())
	}
	signedIn := func(ctx context.Context) error { return service.Run(signIn(ctx)) }
	s.frontends = append(s.frontends, func(ctx context.Context) error { return runStages(ctx, []task{signedIn}, []task{ownGateway.Run}) })
	return nil
}
