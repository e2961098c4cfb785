package orchestrator

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/platform/database"
	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/restrict"
)

const (
	databaseCheckTimeout = 5 * time.Second
	// clusterCheckTimeout leaves time for a slow registry.
	clusterCheckTimeout = 30 * time.Second
)

// doctorServer answers `landfall doctor`.
type doctorServer struct {
	landfallv1.UnimplementedDoctorServiceServer

	db           *database.DB
	podManager   podmanagerv1.PodManagerServiceClient
	restrictions restrict.Rules
}

func (s *doctorServer) InspectNamespace(ctx context.Context, request *landfallv1.InspectNamespaceRequest) (*landfallv1.InspectNamespaceResponse, error) {
	if err := apierror.CheckNamespace(request.GetNamespace()); err != nil {
		return nil, err
	}
	if request.GetImage() != "" && s.restrictions.Strict() {
		return nil, status.Error(codes.InvalidArgument, "image: under Strict template referencing, only stored templates may name an image")
	}
	return &landfallv1.InspectNamespaceResponse{Conditions: append(s.inspectDatabase(ctx), s.inspectCluster(ctx, request)...)}, nil
}

func (s *doctorServer) inspectDatabase(ctx context.Context) []*landfallv1.Condition {
	ctx, cancel := context.WithTimeout(ctx, databaseCheckTimeout)
	defer cancel()
	switch err := s.db.Writable(ctx); {
	case err != nil:
		return failure("PostgreSQL takes no writes: "+err.Error(), "Start it or promote a standby, and list every host in the database's URL. See docs/operate/postgresql.md#failover.")
	case s.db.SessionPooled():
		return []*landfallv1.Condition{{
			Severity: landfallv1.Severity_SEVERITY_WARNING, Advice: "Set its pool_mode to transaction.",
			Message: "PostgreSQL is behind a pooler in session mode, so each replica holds several of its connections",
		}}
	case s.db.Pooled():
		return []*landfallv1.Condition{{Severity: landfallv1.Severity_SEVERITY_NOTE, Message: "PostgreSQL is behind a pooler in transaction mode"}}
	}
	return nil
}

func (s *doctorServer) inspectCluster(ctx context.Context, request *landfallv1.InspectNamespaceRequest) []*landfallv1.Condition {
	ctx, cancel := context.WithTimeout(ctx, clusterCheckTimeout)
	defer cancel()
	response, err := s.podManager.Inspect(ctx, &podmanagerv1.InspectRequest{Subject: request})
	if err != nil {
		return failure("the pod-manager does not answer: "+status.Convert(err).Message(), "Check that it is running, and that the orchestrator can reach it.")
	}
	return response.GetConditions()
}

func failure(message, advice string) []*landfallv1.Condition {
	return []*landfallv1.Condition{{Severity: landfallv1.Severity_SEVERITY_ERROR, Message: message, Advice: advice}}
}
