package argoapi

import (
	"cmp"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// syncLimit is the limit of a semaphore, in requests and in replies.
type syncLimit struct {
	Type      syncType `json:"type"`
	Namespace string   `json:"namespace"`
	Key       string   `json:"key"`
	Limit     int32    `json:"limit"`
}

// syncType says where a limit is kept. Clients send its number or its name.
type syncType int

const inDatabase syncType = 1

func (t *syncType) UnmarshalJSON(text []byte) error {
	if word := strings.Trim(string(text), `"`); word == "1" || word == "DATABASE" {
		*t = inDatabase
	}
	return nil
}

func limitIn(r *http.Request) syncLimit {
	var asked syncLimit
	_ = asked.Type.UnmarshalJSON([]byte(r.URL.Query().Get("type")))
	return asked
}

// findLimit fills in the limit that a request names.
func (a *api) findLimit(r *http.Request, asked syncLimit) (syncLimit, error) {
	asked.Namespace, asked.Key = r.PathValue("namespace"), cmp.Or(r.PathValue("key"), asked.Key)
	found, err := a.semaphores.GetSemaphore(r.Context(), &landfallv1.GetSemaphoreRequest{Namespace: asked.Namespace, Key: asked.Key})
	if asked.Type != inDatabase && (err == nil || isNotFound(err)) {
		err = status.Error(codes.Unimplemented, "type: only DATABASE is served; change a ConfigMap with kubectl")
	}
	asked.Limit = found.GetSemaphore().GetLimit()
	return asked, err
}

func (a *api) setLimit(r *http.Request, to syncLimit, limit int32) (syncLimit, error) {
	to.Limit = limit
	_, err := a.semaphores.SetSemaphore(r.Context(), &landfallv1.SetSemaphoreRequest{Namespace: to.Namespace, Key: to.Key, Limit: limit})
	return to, err
}

func (a *api) getLimit(r *http.Request) (syncLimit, error) { return a.findLimit(r, limitIn(r)) }

func (a *api) createLimit(r *http.Request, body syncLimit) (syncLimit, error) {
	found, err := a.findLimit(r, body)
	if !isNotFound(err) {
		return found, cmp.Or(err, status.Errorf(codes.AlreadyExists, "semaphore %q already exists in namespace %q", found.Key, found.Namespace))
	}
	return a.setLimit(r, found, body.Limit)
}

func (a *api) updateLimit(r *http.Request, body syncLimit) (syncLimit, error) {
	found, err := a.findLimit(r, body)
	if err != nil {
		return found, err
	}
	return a.setLimit(r, found, body.Limit)
}

func (a *api) deleteLimit(r *http.Request) (empty, error) {
	found, err := a.getLimit(r)
	if err == nil {
		_, err = a.semaphores.DeleteSemaphore(r.Context(), &landfallv1.DeleteSemaphoreRequest{Namespace: found.Namespace, Key: found.Key})
	}
	return empty{}, err
}
