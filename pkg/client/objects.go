package client

import (
	"context"
	"iter"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Objects is the plain service of the Secrets and ConfigMaps of a server with no cluster, which neither pages nor retries.
func (c *Client) Objects() landfallv1.ObjectServiceClient {
	return landfallv1.NewObjectServiceClient(channel{c})
}

// Secrets yields a namespace's Secrets, without their values. An error comes last.
func (c *Client) Secrets(ctx context.Context, namespace string) iter.Seq2[*landfallv1.ObjectSummary, error] {
	return paged(func(token string) ([]*landfallv1.ObjectSummary, string, error) {
		page, err := call(ctx, c, c.Objects().ListSecrets, &landfallv1.ListSecretsRequest{Namespace: namespace, PageToken: token})
		return page.GetSecrets(), page.GetNextPageToken(), err
	})
}

// ConfigMaps yields a namespace's ConfigMaps, without their values. An error comes last.
func (c *Client) ConfigMaps(ctx context.Context, namespace string) iter.Seq2[*landfallv1.ObjectSummary, error] {
	return paged(func(token string) ([]*landfallv1.ObjectSummary, string, error) {
		page, err := call(ctx, c, c.Objects().ListConfigMaps, &landfallv1.ListConfigMapsRequest{Namespace: namespace, PageToken: token})
		return page.GetConfigMaps(), page.GetNextPageToken(), err
	})
}
