// Package objectclient reads and writes a server's templates, cluster templates and cron workflows
// through one set of methods, by kind, namespace and name. Errors are the API's.
package objectclient

import (
	"context"
	"encoding/json"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/argo/crd"
	"github.com/landfall-workflows/landfall/pkg/client"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// Kinds lists the kinds that a [Client] handles, each before any that may refer to it.
var Kinds = []string{spec.KindClusterWorkflowTemplate, spec.KindWorkflowTemplate, spec.KindCronWorkflow}

// Client calls one Landfall server.
type Client struct{ API *client.Client }

// Stored is the server's copy of a template or cron workflow.
type Stored struct {
	crd.Manifest

	// Revision is set for a template, and Cron for a cron workflow.
	Revision int64
	Cron     *landfallv1.Cron
}

// MadeFrom is the UID of the object that the intake made it from, or empty. The receiver may be nil.
func (s *Stored) MadeFrom() string {
	if s == nil {
		return ""
	}
	m := s.Metadata
	return crd.MadeFrom(crd.Key{Kind: s.Kind, Namespace: m.Namespace, Name: m.Name}, m.Labels, m.Annotations)
}

// Get gives nil if there is nothing of that name.
func (c Client) Get(ctx context.Context, key crd.Key) (_ *Stored, err error) {
	stored := &Stored{}
	var manifest string
	if key.Kind == spec.KindCronWorkflow {
		stored.Cron, err = c.API.GetCron(ctx, key.Namespace, key.Name)
		manifest = stored.Cron.GetManifest()
	} else {
		var found *landfallv1.GetTemplateResponse
		found, err = c.API.Template(ctx, key.Namespace, key.Name, 0)
		stored.Revision, manifest = found.GetTemplate().GetRevision(), found.GetManifest()
	}
	if status.Code(err) == codes.NotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(manifest), &stored.Manifest); err != nil {
		return nil, fmt.Errorf("read the stored %s: %w", key, err)
	}
	return stored, nil
}

// Save stores a manifest in place of a stored one, or as a new one if that is nil. It gives the server's
// warnings or, with an error, the problems for which it was refused.
func (c Client) Save(ctx context.Context, m crd.Manifest, replaced *Stored) (spec.Problems, error) {
	namespace := m.Metadata.Namespace
	switch {
	case m.Kind != spec.KindCronWorkflow:
		request := &landfallv1.SaveTemplateRequest{Namespace: namespace, Manifest: m.String(), Mode: landfallv1.SaveMode_SAVE_MODE_CREATE}
		if replaced != nil {
			request.Mode = landfallv1.SaveMode_SAVE_MODE_UPDATE
		}
		return Problems(c.API.Templates().SaveTemplate(ctx, request))
	case replaced == nil:
		return Problems(c.API.CreateCron(ctx, &landfallv1.CreateCronRequest{Namespace: namespace, Manifest: m.String()}))
	}
	return Problems(c.API.Crons.UpdateCron(ctx, &landfallv1.UpdateCronRequest{Namespace: namespace, Name: m.Metadata.Name, Manifest: m.String()}))
}

// Check is [Client.Save], but stores nothing.
func (c Client) Check(ctx context.Context, m crd.Manifest) (spec.Problems, error) {
	if m.Kind == spec.KindCronWorkflow {
		return Problems(c.API.CreateCron(ctx, &landfallv1.CreateCronRequest{Namespace: m.Metadata.Namespace, Manifest: m.String(), DryRun: true}))
	}
	return Problems(c.API.Templates().SaveTemplate(ctx, &landfallv1.SaveTemplateRequest{Namespace: m.Metadata.Namespace, Manifest: m.String(), DryRun: true}))
}

// Problems gives the problems in the server's reply to a manifest, without line numbers, since it was made
// from an object and not read from a file. They are all warnings unless the manifest itself is at fault.
func Problems(reply interface{ GetWarnings() []*landfallv1.Problem }, err error) (spec.Problems, error) {
	problems := append(client.Refusal(err), client.Problems(reply.GetWarnings())...)
	if status.Code(err) == codes.InvalidArgument && !problems.Refuse() {
		problems = append(problems, spec.Problem{Message: status.Convert(err).Message()})
	}
	for i := range problems {
		problems[i].Line = 0
	}
	return problems, err
}

// Delete removes a template or cron workflow, if it is there.
func (c Client) Delete(ctx context.Context, key crd.Key) (err error) {
	if key.Kind == spec.KindCronWorkflow {
		_, err = c.API.Crons.DeleteCron(ctx, &landfallv1.DeleteCronRequest{Namespace: key.Namespace, Name: key.Name})
	} else {
		_, err = c.API.Templates().DeleteTemplate(ctx, &landfallv1.DeleteTemplateRequest{Namespace: key.Namespace, Name: key.Name})
	}
	if status.Code(err) == codes.NotFound {
		return nil
	}
	return err
}

// List names what is stored of a kind, in all namespaces, whose labels match a selector.
func (c Client) List(ctx context.Context, kind, selector string) (keys []crd.Key, _ error) {
	if kind == spec.KindCronWorkflow {
		for cron, err := range c.API.ListCrons(ctx, "", selector) {
			if err != nil {
				return nil, err
			}
			keys = append(keys, crd.Key{Kind: kind, Namespace: cron.GetNamespace(), Name: cron.GetName()})
		}
		return keys, nil
	}
	templates, err := c.API.ListTemplates(ctx, &landfallv1.ListTemplatesRequest{AllNamespaces: kind == spec.KindWorkflowTemplate, LabelSelector: selector})
	for _, template := range templates {
		keys = append(keys, crd.Key{Kind: kind, Namespace: template.GetNamespace(), Name: template.GetName()})
	}
	return keys, err
}
