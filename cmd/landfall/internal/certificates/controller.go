// Package certificates makes, keeps and renews an installation's certificates in its Kubernetes namespace.
//
// For an installation called NAME, the Secret NAME-ca-key has the certificate authority, and the Secret NAME-certificate
// has what the services mount. Neither is in the chart's manifest, so nothing that applies, prunes or
// uninstalls it touches them. The ConfigMap NAME-ca is the chart's: it lists the certificate's hosts, and is
// given the authority's certificate for clients.
//
// Replicas need no leader. Each write names the version that it replaces, and whoever loses reads again.
package certificates

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/landfall-workflows/landfall/pkg/platform/trust"
)

const (
	authoritySuffix   = "-ca-key"
	certificateSuffix = "-certificate"
	publicSuffix      = "-ca"
	// legacySuffix names an authority to start from, which the first release's chart made.
	legacySuffix    = "-authority"
	hostsAnnotation = "landfall.io/names"

	checkPeriod  = 15 * time.Second
	checkTimeout = 30 * time.Second
	// A new role may take a moment to apply, and a mesh's proxy to start.
	startTimeout = time.Minute
	retryPause   = 500 * time.Millisecond
)

// Controller maintains one installation's certificates.
type Controller struct {
	name                string
	secrets, configMaps dynamic.ResourceInterface
	holder              trust.Holder
}

// Start returns once there is a certificate. The identity follows its renewals while [Controller.Run] runs.
func (c *Controller) Start(ctx context.Context) (*trust.Identity, error) {
	err := retry(ctx, func(ctx context.Context) error {
		err := c.reconcile(ctx)
		if err != nil && !apierrors.IsConflict(err) && c.holder.Identity() != nil {
			slog.Warn("starting with the certificate as it is", "error", err)
			return nil
		}
		return err
	})
	return c.holder.Identity(), err
}

// Run renews the certificates, and makes new ones for any that are deleted, until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(checkPeriod):
		}
		if err := withTimeout(ctx, c.reconcile); err != nil && ctx.Err() == nil && !apierrors.IsConflict(err) {
			slog.Warn("cannot renew the certificates", "error", err)
		}
	}
}

// StoreAuthority only makes sure that the authority is in its Secret.
func (c *Controller) StoreAuthority(ctx context.Context) error {
	return retry(ctx, func(ctx context.Context) error {
		_, err := c.authority(ctx)
		return err
	})
}

func retry(ctx context.Context, try func(context.Context) error) error {
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(retryPause) {
		err := withTimeout(ctx, try)
		if err == nil || errors.Is(err, errDamaged) || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

func withTimeout(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	return try(ctx)
}

func (c *Controller) reconcile(ctx context.Context) error {
	stored, err := c.read(ctx, certificateSuffix)
	if err != nil {
		return err
	}
	// If it is good, it serves even though the rest fails. If not, it is replaced below.
	_ = c.holder.Set(stored.pair, stored.authorities)
	authority, err := c.authority(ctx)
	if err != nil {
		return err
	}
	public, err := c.configMaps.Get(ctx, c.name+publicSuffix, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("read the ConfigMap %s: %w", c.name+publicSuffix, err)
	}
	certificate, err := trust.RenewCertificate(stored.pair, authority, strings.Split(public.GetAnnotations()[hostsAnnotation], ","), time.Now())
	if err != nil {
		return fmt.Errorf("make a certificate: %w", err)
	}
	if err := c.write(ctx, stored, contents{certificate, authority.Certificate}); err != nil {
		return err
	}
	return errors.Join(c.holder.Set(certificate, authority.Certificate), c.publish(ctx, public, authority.Certificate))
}

var errDamaged = errors.New("put it back, or delete it to get a new authority, which cuts running steps off")

func (c *Controller) authority(ctx context.Context) (trust.Pair, error) {
	stored, err := c.read(ctx, authoritySuffix)
	source := stored
	if err == nil && stored.pair == (trust.Pair{}) {
		source, err = c.read(ctx, legacySuffix)
	}
	if err != nil {
		return trust.Pair{}, err
	}
	authority, err := trust.RenewAuthority(source.pair, time.Now())
	if err != nil {
		return trust.Pair{}, fmt.Errorf("the authority in the Secret %s is damaged (%w): %w", source.name, err, errDamaged)
	}
	return authority, c.write(ctx, stored, contents{pair: authority})
}

func (c *Controller) publish(ctx context.Context, public *unstructured.Unstructured, authorities string) error {
	if field(public, trust.AuthoritiesFile) == authorities {
		return nil
	}
	public.Object["data"] = map[string]any{trust.AuthoritiesFile: authorities}
	if _, err := c.configMaps.Update(ctx, public, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("write the ConfigMap %s: %w", public.GetName(), err)
	}
	return nil
}
