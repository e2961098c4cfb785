package cronapi

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/landfall-workflows/landfall/pkg/api/apierror"
	"github.com/landfall-workflows/landfall/pkg/language/schedule"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/ledger"
	"github.com/landfall-workflows/landfall/services/scheduler/internal/store"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
	// maxPageBytes ends a page of large manifests early.
	maxPageBytes = 4 << 20
)

var errPageToken = status.Error(codes.InvalidArgument, "page_token: it is not one that this call returned")

// GetCron implements landfall.v1.CronService.
func (s *Server) GetCron(ctx context.Context, request *landfallv1.GetCronRequest) (*landfallv1.GetCronResponse, error) {
	cron, err := s.get(ctx, request)
	return &landfallv1.GetCronResponse{Cron: cron}, err
}

func (s *Server) get(ctx context.Context, ref cronRef) (*landfallv1.Cron, error) {
	stored, err := s.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.describe(ctx, stored)
}

func (s *Server) describe(ctx context.Context, stored store.Cron) (*landfallv1.Cron, error) {
	m := stored.Manifest
	active, err := store.Active(s.DB.Read(ctx), string(m.UID), maxPageSize)
	cron := &landfallv1.Cron{
		Uid: string(m.UID), Namespace: m.Namespace, Name: m.Name, Manifest: string(stored.Document), Generation: m.Generation,
		CreatedAt: timestamppb.New(m.CreationTimestamp.Time), Status: stored.Record.Status, Active: publicSlots(active), Schedule: stored.Record.Schedule,
	}
	if next := ledger.Open(m, stored.Record, time.Now()).NextSlot(); !next.IsZero() {
		cron.NextSlot = timestamppb.New(next)
	}
	return cron, apierror.StoreFailure(err)
}

func publicSlots(records []*ledger.Slot) []*landfallv1.Slot {
	slots := make([]*landfallv1.Slot, len(records))
	for i, record := range records {
		slots[i] = record.Slot
	}
	return slots
}

// ListCrons implements landfall.v1.CronService.
func (s *Server) ListCrons(ctx context.Context, request *landfallv1.ListCronsRequest) (*landfallv1.ListCronsResponse, error) {
	if err := apierror.CheckNamespace(cmp.Or(request.Namespace, "all")); err != nil {
		return nil, err
	}
	selector, err := labels.Parse(request.LabelSelector)
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "label_selector: %v", err)
	}
	namespace, name, ok := strings.Cut(cmp.Or(request.PageToken, "/"), "/")
	if !ok || strings.ContainsRune(request.PageToken, 0) {
		return nil, errPageToken
	}
	page, err := store.List(s.DB.Read(ctx), request.Namespace, namespace, name, defaultPageSize)
	response, size := &landfallv1.ListCronsResponse{}, 0
	for i, stored := range page {
		if selector.Matches(labelsOf(stored)) {
			cron, err := s.describe(ctx, stored)
			if err != nil {
				return nil, err
			}
			response.Crons, size = append(response.Crons, cron), size+len(cron.Manifest)
		}
		if i+1 == defaultPageSize || size > maxPageBytes {
			response.NextPageToken = stored.Manifest.Namespace + "/" + stored.Manifest.Name
			break
		}
	}
	return response, apierror.StoreFailure(err)
}

func labelsOf(cron store.Cron) labels.Set {
	if cron.Record.Status.Stopped {
		return labels.Merge(cron.Manifest.Labels, labels.Set{spec.LabelCronCompleted: "true"})
	}
	return cron.Manifest.Labels
}

// ListSlots implements landfall.v1.CronService.
func (s *Server) ListSlots(ctx context.Context, request *landfallv1.ListSlotsRequest) (*landfallv1.ListSlotsResponse, error) {
	cron, err := s.find(ctx, request)
	if err != nil {
		return nil, err
	}
	before := int64(math.MaxInt64)
	if request.PageToken != "" {
		if before, err = strconv.ParseInt(request.PageToken, 10, 64); err != nil {
			return nil, errPageToken
		}
	}
	size := int(min(cmp.Or(max(request.PageSize, 0), defaultPageSize), maxPageSize))
	page, err := store.Before(s.DB.Read(ctx), string(cron.Manifest.UID), before, size)
	response := &landfallv1.ListSlotsResponse{Slots: publicSlots(page), Pruned: cron.Record.Pruned}
	if len(page) == size {
		response.NextPageToken = strconv.FormatInt(page[size-1].Slot.Instant.AsTime().UnixMicro(), 10)
	}
	return response, apierror.StoreFailure(err)
}

// PreviewSlots implements landfall.v1.CronService.
func (s *Server) PreviewSlots(ctx context.Context, request *landfallv1.PreviewSlotsRequest) (*landfallv1.PreviewSlotsResponse, error) {
	if request.Count < 0 || request.Count > maxPageSize {
		return nil, status.Error(codes.InvalidArgument, "count: must be from 1 to 1000")
	}
	after := cmp.Or(request.After, timestamppb.Now())
	if !after.IsValid() {
		return nil, status.Error(codes.InvalidArgument, "after: it is not a time")
	}
	cron, err := s.find(ctx, request)
	if err != nil {
		return nil, err
	}
	parsed, err := schedule.Parse(cron.Manifest.Spec.Schedules, cron.Manifest.Spec.Timezone)
	if err != nil {
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	}
	return &landfallv1.PreviewSlotsResponse{Times: parsed.Preview(after.AsTime(), int(cmp.Or(request.Count, 10)))}, nil
}
