package grant

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// renewEvery must be well within the time for which the toolbox waits for new credentials.
const renewEvery = time.Minute

// Holder replaces the kubeconfig of a running resource step.
type Holder func(kubeconfig []byte) error

// KeepRenewed gives new credentials to resource steps until ctx ends, since one may wait for longer than a token is valid.
// holders finds the steps that were started with the granted context, perhaps by an earlier process.
func (g Grants) KeepRenewed(ctx context.Context, holders func(context.Context) ([]Holder, error)) {
	for g.Context != "" {
		found, err := holders(ctx)
		if err = errors.Join(err, g.renew(found)); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot renew the credentials of resource steps", "error", err)
		}
		select {
		case <-time.After(renewEvery):
		case <-ctx.Done():
			return
		}
	}
}

func (g Grants) renew(holders []Holder) error {
	if len(holders) == 0 {
		return nil
	}
	kubeconfig, err := g.kubeconfig()
	if err != nil {
		return err
	}
	for _, give := range holders {
		err = errors.Join(err, give(kubeconfig))
	}
	return err
}
