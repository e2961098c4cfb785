package cronapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

// CheckCron implements landfall.v1.CronService.
func (s *Server) CheckCron(ctx context.Context, request *landfallv1.CheckCronRequest) (*landfallv1.CheckCronResponse, error) {
	document, warnings, err := s.load(ctx, request.Namespace, request.Manifest, request.PendingTemplates...)
	if err != nil {
		return nil, err
	}
	stored, err := s.find(ctx, document.CronWorkflow)
	if status.Code(err) == codes.NotFound {
		return &landfallv1.CheckCronResponse{Created: true, Warnings: warnings}, nil
	} else if err != nil {
		return nil, err
	}
	next, conflict := updated(ctx, stored.Manifest, document)
	before, beforeErr := authored(*stored.Manifest)
	after, afterErr := authored(*next)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, status.Error(codes.Internal, err.Error())
	}
	warnings = append(warnings, apierror.Problems(document.Locate(effects(stored.Manifest, next, document.CronWorkflow.Spec.Suspend)))...)
	return &landfallv1.CheckCronResponse{Unchanged: bytes.Equal(before, after), Warnings: warnings}, conflict
}

// authored encodes a cron workflow without what the server has added.
func authored(cron spec.CronWorkflow) ([]byte, error) {
	cron.ObjectMeta = metav1.ObjectMeta{Labels: spec.WithoutIdentity(cron.Labels), Annotations: cron.Annotations}
	return json.Marshal(&cron)
}

// effects warns of what an update does that its manifest does not show.
func effects(stored, next *spec.CronWorkflow, saysSuspend bool) (warnings spec.Problems) {
	warn := func(applies bool, field, message, fix string) {
		if applies {
			warnings = append(warnings, spec.Problem{Field: field, Message: fmt.Sprintf(message, stored.Name), Fix: fix, Warning: true})
		}
	}
	was, is := stored.Spec, next.Spec
	warn(is.Suspend && !saysSuspend, "spec.suspend", "%s is suspended on the server, and stays so", "resume it with 'landfall cron resume'")
	warn(was.Suspend && !is.Suspend, "spec.suspend", "%s is suspended on the server, and this resumes it", "leave the field out to keep a suspension")
	warn(!was.Suspend && is.Suspend, "spec.suspend", "%s is not suspended on the server, and this suspends it", "")
	warn(!slices.Equal(was.Schedules, is.Schedules) || was.Timezone != is.Timezone, "spec.schedules",
		"the schedule of %s changes, so slots of the old one that have not started are skipped", "")
	return warnings
}
