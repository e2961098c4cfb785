package argoapi

import (
	"encoding/json"
	"net/http"

	"github.com/landfall-workflows/landfall/pkg/argo/argojson"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

type cronBody struct {
	CronWorkflow  object        `json:"cronWorkflow"`
	CreateOptions createOptions `json:"createOptions"`
}

func cronView(response interface{ GetCron() *landfallv1.Cron }, err error) (*argojson.CronWorkflow, error) {
	if err != nil {
		return nil, err
	}
	return argojson.Cron(response.GetCron())
}

func (a *api) createCron(r *http.Request, body cronBody) (*argojson.CronWorkflow, error) {
	if body.CreateOptions.dry() {
		return a.lintCron(r, body)
	}
	manifest, _ := body.CronWorkflow.load(spec.KindCronWorkflow)
	return cronView(a.Crons.CreateCron(r.Context(), &landfallv1.CreateCronRequest{Namespace: r.PathValue("namespace"), Manifest: manifest}))
}

func (a *api) lintCron(r *http.Request, body cronBody) (*argojson.CronWorkflow, error) {
	manifest, document := body.CronWorkflow.load(spec.KindCronWorkflow)
	_, err := a.Crons.CreateCron(r.Context(), &landfallv1.CreateCronRequest{Namespace: r.PathValue("namespace"), Manifest: manifest, DryRun: true})
	if err != nil { // It has refused all that gives no document.
		return nil, err
	}
	loaded, err := json.Marshal(document.CronWorkflow)
	if err != nil {
		return nil, err
	}
	return argojson.Cron(&landfallv1.Cron{Manifest: string(loaded), Schedule: document.Schedule()})
}

func (a *api) updateCron(r *http.Request, body cronBody) (*argojson.CronWorkflow, error) {
	manifest, document := body.CronWorkflow.load(spec.KindCronWorkflow)
	request := &landfallv1.UpdateCronRequest{Namespace: r.PathValue("namespace"), Name: r.PathValue("name"), Manifest: manifest}
	if request.Name == "" && document != nil {
		request.Name = document.CronWorkflow.Name
	}
	return cronView(a.Crons.UpdateCron(r.Context(), request))
}

func (a *api) getCron(r *http.Request) (*argojson.CronWorkflow, error) {
	return cronView(a.Crons.GetCron(r.Context(), &landfallv1.GetCronRequest{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}))
}

func (a *api) suspendCron(r *http.Request) (*argojson.CronWorkflow, error) {
	return cronView(a.Crons.SuspendCron(r.Context(), &landfallv1.SuspendCronRequest{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}))
}

func (a *api) resumeCron(r *http.Request) (*argojson.CronWorkflow, error) {
	return cronView(a.Crons.ResumeCron(r.Context(), &landfallv1.ResumeCronRequest{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}))
}

func (a *api) deleteCron(r *http.Request) (empty, error) {
	_, err := a.Crons.DeleteCron(r.Context(), &landfallv1.DeleteCronRequest{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")})
	return empty{}, err
}

func (a *api) listCrons(r *http.Request) (list[*argojson.CronWorkflow], error) {
	var all []*landfallv1.Cron
	for cron, err := range a.ListCrons(r.Context(), r.PathValue("namespace"), r.URL.Query().Get("listOptions.labelSelector")) {
		if err != nil {
			return list[*argojson.CronWorkflow]{}, err
		}
		all = append(all, cron)
	}
	return pageOf(r, all, argojson.Cron)
}
