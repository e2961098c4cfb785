package guard

import (
	"slices"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"

	"github.com/landfall-workflows/landfall/pkg/client"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/gateway/internal/access"
)

// public lists the calls that need no token.
var public = []string{
	landfallv1.InfoService_GetInfo_FullMethodName,
	healthpb.Health_Check_FullMethodName, healthpb.Health_List_FullMethodName, healthpb.Health_Watch_FullMethodName,
}

// rules says what every other call needs. One that is not here is refused, with or without
// authentication. The verbs are those that Argo's server uses for the same request, so that Roles
// that were written for Argo keep their meaning.
var rules = map[string]rule{
	reflectionpb.ServerReflection_ServerReflectionInfo_FullMethodName: all(),
	"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo":  all(),

	landfallv1.WorkflowService_SubmitWorkflow_FullMethodName:    onAny(access.Create, access.Workflows),
	landfallv1.WorkflowService_GetWorkflow_FullMethodName:       on(access.Get, access.Workflows),
	landfallv1.WorkflowService_GetStep_FullMethodName:           on(access.Get, access.Workflows),
	landfallv1.WorkflowService_ListWorkflows_FullMethodName:     onAny(access.List, access.Workflows),
	landfallv1.WorkflowService_WatchWorkflow_FullMethodName:     on(access.Watch, access.Workflows),
	landfallv1.WorkflowService_WatchWorkflows_FullMethodName:    onAny(access.Watch, access.Workflows),
	landfallv1.WorkflowService_ListLabels_FullMethodName:        onAny(access.List, access.Workflows),
	landfallv1.WorkflowService_LocateWorkflow_FullMethodName:    all(), // It gives only a namespace's name, for a UID that cannot be guessed.
	landfallv1.WorkflowService_StopWorkflow_FullMethodName:      on(access.Patch, access.Workflows),
	landfallv1.WorkflowService_TerminateWorkflow_FullMethodName: on(access.Patch, access.Workflows),
	landfallv1.WorkflowService_SuspendWorkflow_FullMethodName:   on(access.Update, access.Workflows),
	landfallv1.WorkflowService_ResumeWorkflow_FullMethodName:    on(access.Update, access.Workflows),
	landfallv1.WorkflowService_SetNodes_FullMethodName:          on(access.Update, access.Workflows),
	landfallv1.WorkflowService_RetryWorkflow_FullMethodName:     on(access.Update, access.Workflows),
	landfallv1.WorkflowService_ResubmitWorkflow_FullMethodName:  all(on(access.Get, access.Workflows), onAny(access.Create, access.Workflows)),
	landfallv1.WorkflowService_DeleteWorkflow_FullMethodName:    on(access.Delete, access.Workflows),
	landfallv1.ExplainService_ExplainWorkflow_FullMethodName:    on(access.Get, access.Workflows),
	landfallv1.DoctorService_InspectNamespace_FullMethodName:    all(on(access.Get, access.Workflows), onAny(access.Create, access.Workflows)),
	landfallv1.LogService_ReadLogs_FullMethodName:               all(on(access.Get, access.Workflows), onAny(access.Get, access.PodLogs)),
	landfallv1.ArtifactService_DownloadArtifact_FullMethodName:  onAny(access.Get, access.Workflows),
	landfallv1.ArtifactService_UploadArtifact_FullMethodName:    onAny(access.Create, access.Workflows),

	landfallv1.SemaphoreService_SetSemaphore_FullMethodName:    all(onAny(access.Create, access.Workflows), onAny(access.Update, access.Workflows)),
	landfallv1.SemaphoreService_GetSemaphore_FullMethodName:    onAny(access.Get, access.Workflows),
	landfallv1.SemaphoreService_DeleteSemaphore_FullMethodName: onAny(access.Delete, access.Workflows),

	landfallv1.EventService_SaveEventBinding_FullMethodName:   toSave(access.EventBindings),
	landfallv1.EventService_CheckEventBinding_FullMethodName:  toSave(access.EventBindings),
	landfallv1.EventService_ListEventBindings_FullMethodName:  onAny(access.List, access.EventBindings),
	landfallv1.EventService_DeleteEventBinding_FullMethodName: on(access.Delete, access.EventBindings),
	landfallv1.EventService_SendEvent_FullMethodName:          all(onAny(access.List, access.EventBindings), onAny(access.Create, access.Workflows)),

	landfallv1.CronService_CreateCron_FullMethodName:   onAny(access.Create, access.CronWorkflows),
	landfallv1.CronService_UpdateCron_FullMethodName:   on(access.Update, access.CronWorkflows),
	landfallv1.CronService_CheckCron_FullMethodName:    toSave(access.CronWorkflows),
	landfallv1.CronService_GetCron_FullMethodName:      on(access.Get, access.CronWorkflows),
	landfallv1.CronService_ListCrons_FullMethodName:    onAny(access.List, access.CronWorkflows),
	landfallv1.CronService_DeleteCron_FullMethodName:   on(access.Delete, access.CronWorkflows),
	landfallv1.CronService_SuspendCron_FullMethodName:  on(access.Patch, access.CronWorkflows),
	landfallv1.CronService_ResumeCron_FullMethodName:   on(access.Patch, access.CronWorkflows),
	landfallv1.CronService_TriggerCron_FullMethodName:  all(on(access.Get, access.CronWorkflows), onAny(access.Create, access.Workflows)),
	landfallv1.CronService_BackfillCron_FullMethodName: all(on(access.Get, access.CronWorkflows), onAny(access.Create, access.Workflows)),
	landfallv1.CronService_ListSlots_FullMethodName:    on(access.Get, access.CronWorkflows),
	landfallv1.CronService_PreviewSlots_FullMethodName: on(access.Get, access.CronWorkflows),

	landfallv1.ObjectService_SaveSecret_FullMethodName:      toSave(access.Secrets),
	landfallv1.ObjectService_ListSecrets_FullMethodName:     onAny(access.List, access.Secrets),
	landfallv1.ObjectService_DeleteSecret_FullMethodName:    on(access.Delete, access.Secrets),
	landfallv1.ObjectService_SaveConfigMap_FullMethodName:   toSave(access.ConfigMaps),
	landfallv1.ObjectService_ListConfigMaps_FullMethodName:  onAny(access.List, access.ConfigMaps),
	landfallv1.ObjectService_DeleteConfigMap_FullMethodName: on(access.Delete, access.ConfigMaps),

	landfallv1.TemplateService_SaveTemplate_FullMethodName:          saveTemplate,
	landfallv1.TemplateService_GetTemplate_FullMethodName:           on(access.Get, access.Templates),
	landfallv1.TemplateService_ListTemplates_FullMethodName:         listTemplates,
	landfallv1.TemplateService_ListTemplateRevisions_FullMethodName: on(access.Get, access.Templates),
	landfallv1.TemplateService_DeleteTemplate_FullMethodName:        on(access.Delete, access.Templates),
}

// rule gives the permissions that a request needs.
type rule func(request any) []access.Permission

// onAny needs a permission on every object in the request's `namespace`. With no namespace, that is the
// whole cluster, and templates are cluster templates.
func onAny(verb access.Verb, resource access.Resource) rule {
	return func(request any) []access.Permission {
		permission := access.Permission{Verb: verb, Resource: resource, Namespace: namespaceOf(request)}
		if resource == access.Templates && permission.Namespace == "" {
			permission.Resource = access.ClusterTemplates
		}
		return []access.Permission{permission}
	}
}

// on needs the permission only on the object that the request's `name` names.
func on(verb access.Verb, resource access.Resource) rule {
	return func(request any) []access.Permission {
		permissions := onAny(verb, resource)(request)
		if name := nameOf(request); name != client.Latest {
			permissions[0].Name = name
		}
		return permissions
	}
}

// toSave is for a call that creates an object or replaces it, as the case may be.
func toSave(resource access.Resource) rule {
	return all(onAny(access.Create, resource), onAny(access.Update, resource))
}

func all(parts ...rule) rule {
	return func(request any) (permissions []access.Permission) {
		for _, part := range parts {
			permissions = slices.Concat(permissions, part(request))
		}
		return permissions
	}
}

func saveTemplate(request any) []access.Permission {
	switch request.(*landfallv1.SaveTemplateRequest).GetMode() {
	case landfallv1.SaveMode_SAVE_MODE_CREATE:
		return onAny(access.Create, access.Templates)(request)
	case landfallv1.SaveMode_SAVE_MODE_UPDATE:
		return onAny(access.Update, access.Templates)(request)
	default:
		return toSave(access.Templates)(request)
	}
}

func listTemplates(request any) []access.Permission {
	if request.(*landfallv1.ListTemplatesRequest).GetAllNamespaces() {
		return []access.Permission{{Verb: access.List, Resource: access.Templates}}
	}
	return onAny(access.List, access.Templates)(request)
}

func namespaceOf(message any) string {
	if m, ok := message.(interface{ GetNamespace() string }); ok {
		return m.GetNamespace()
	}
	return ""
}

func nameOf(message any) string {
	if m, ok := message.(interface{ GetName() string }); ok {
		return m.GetName()
	}
	return ""
}
