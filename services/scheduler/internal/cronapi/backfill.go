package cronapi

import (
	"cmp"
	"context"
	"regexp"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/validation"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/reconciler"
)

const (
	defaultBackfillLimit = 1000
	maxBackfillLimit     = 10_000
)

var parameterName = regexp.MustCompile(`^[-\w]{0,256}$`)

// BackfillCron implements landfall.v1.CronService.
func (s *Server) BackfillCron(ctx context.Context, request *landfallv1.BackfillCronRequest) (*landfallv1.BackfillCronResponse, error) {
	if problem := backfillProblem(request); problem != "" {
		return nil, status.Error(codes.InvalidArgument, problem)
	}
	var response *landfallv1.BackfillCronResponse
	err := s.update(ctx, request, func(t *reconciler.Tx) error {
		instants, err := t.BackfillInstants(request, int(cmp.Or(request.Limit, defaultBackfillLimit)))
		if err != nil {
			return status.Error(codes.FailedPrecondition, err.Error())
		}
		if len(instants) > 0 {
			err = t.LoadBetween(instants[0], instants[len(instants)-1])
		}
		response = t.Backfill(instants, request)
		return err
	})
	return response, err
}

func backfillProblem(request *landfallv1.BackfillCronRequest) string {
	switch {
	case !request.Start.IsValid() || request.Start.Seconds < 0:
		return "start: give a time, in 1970 or later"
	case request.End != nil && request.End.AsTime().Before(request.Start.AsTime()):
		return "end: it is before the start"
	case request.Limit < 0 || request.Limit > maxBackfillLimit:
		return "limit: must be from 1 to 10,000"
	case !parameterName.MatchString(request.Parameter):
		return `parameter: use letters, digits, "-" and "_"`
	case len(validation.IsValidLabelValue(request.Label)) > 0:
		return `label: use up to 63 letters, digits, "-", "_" and ".", with a letter or a digit at each end`
	}
	return ""
}
