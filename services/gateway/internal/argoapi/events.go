package argoapi

import (
	"encoding/json"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func (a *api) sendEvent(r *http.Request, payload json.RawMessage) (empty, error) {
	request := &landfallv1.SendEventRequest{
		Namespace: r.PathValue("namespace"), Discriminator: r.PathValue("discriminator"), Payload: validText(string(payload)),
	}
	for header, values := range r.Header {
		// Other headers may hold the sender's credentials.
		if name := strings.ToLower(header); strings.HasPrefix(name, "x-") {
			for _, value := range values {
				request.Metadata = append(request.Metadata, &landfallv1.Parameter{Name: name, Value: validText(value)})
			}
		}
	}
	response, err := a.Events().SendEvent(r.Context(), request)
	var errs []string
	for _, outcome := range response.GetOutcomes() {
		if outcome.GetError() != "" {
			errs = append(errs, "binding "+outcome.GetBinding()+": "+outcome.GetError())
		}
	}
	if errs != nil {
		err = status.Error(codes.Internal, strings.Join(errs, "\n"))
	}
	return empty{}, err
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func (a *api) listBindings(r *http.Request) (page list[*spec.EventBinding], err error) {
	selector, err := labels.Parse(r.URL.Query().Get("listOptions.labelSelector"))
	if err != nil {
		return page, invalid("listOptions.labelSelector: %v", err)
	}
	var all []*spec.EventBinding
	for stored, err := range a.EventBindings(r.Context(), r.PathValue("namespace")) {
		binding := &spec.EventBinding{}
		if err == nil {
			err = json.Unmarshal([]byte(stored.GetManifest()), binding)
		}
		if err != nil {
			return page, err
		}
		if selector.Matches(labels.Set(binding.Labels)) {
			all = append(all, binding)
		}
	}
	return pageOf(r, all, func(binding *spec.EventBinding) (*spec.EventBinding, error) { return binding, nil })
}
