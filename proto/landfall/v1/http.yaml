# The HTTP/JSON routes of landfall.v1. They stand apart from the .proto files so that those
# import nothing but the well-known types.
type: google.api.Service
config_version: 3
http:
  rules:
    - selector: landfall.v1.InfoService.GetInfo
      get: /v1/info
    - selector: landfall.v1.WorkflowService.SubmitWorkflow
      post: /v1/namespaces/{namespace}/workflows
      body: "*"
    - selector: landfall.v1.WorkflowService.GetWorkflow
      get: /v1/namespaces/{namespace}/workflows/{name}
    - selector: landfall.v1.WorkflowService.GetStep
      get: /v1/namespaces/{namespace}/workflows/{name}/steps/{node_id}
    - selector: landfall.v1.WorkflowService.ListWorkflows
      get: /v1/namespaces/{namespace}/workflows
      additional_bindings:
        - get: /v1/workflows
    - selector: landfall.v1.WorkflowService.WatchWorkflow
      get: /v1/namespaces/{namespace}/workflows/{name}/watch
    - selector: landfall.v1.WorkflowService.WatchWorkflows
      get: /v1/namespaces/{namespace}/workflow-changes
      additional_bindings:
        - get: /v1/workflow-changes
    - selector: landfall.v1.WorkflowService.LocateWorkflow
      get: /v1/workflow-uids/{uid}
    - selector: landfall.v1.WorkflowService.ListLabels
      get: /v1/namespaces/{namespace}/workflow-labels
      additional_bindings:
        - get: /v1/workflow-labels
    - selector: landfall.v1.EventService.SaveEventBinding
      post: /v1/namespaces/{namespace}/event-bindings
      body: "*"
    - selector: landfall.v1.EventService.CheckEventBinding
      post: /v1/namespaces/{namespace}/event-binding-checks
      body: "*"
    - selector: landfall.v1.EventService.ListEventBindings
      get: /v1/namespaces/{namespace}/event-bindings
      additional_bindings:
        - get: /v1/event-bindings
    - selector: landfall.v1.EventService.DeleteEventBinding
      delete: /v1/namespaces/{namespace}/event-bindings/{name}
    - selector: landfall.v1.EventService.SendEvent
      post: /v1/namespaces/{namespace}/events
      body: "*"
    - selector: landfall.v1.WorkflowService.StopWorkflow
      post: /v1/namespaces/{namespace}/workflows/{name}/stop
      body: "*"
    - selector: landfall.v1.WorkflowService.TerminateWorkflow
      post: /v1/namespaces/{namespace}/workflows/{name}/terminate
      body: "*"
    - selector: landfall.v1.WorkflowService.SuspendWorkflow
      post: /v1/namespaces/{namespace}/workflows/{name}/suspend
      body: "*"
    - selector: landfall.v1.WorkflowService.ResumeWorkflow
      post: /v1/namespaces/{namespace}/workflows/{name}/resume
      body: "*"
    - selector: landfall.v1.WorkflowService.SetNodes
      post: /v1/namespaces/{namespace}/workflows/{name}/set
      body: "*"
    - selector: landfall.v1.WorkflowService.RetryWorkflow
      post: /v1/namespaces/{namespace}/workflows/{name}/retry
      body: "*"
    - selector: landfall.v1.WorkflowService.ResubmitWorkflow
      post: /v1/namespaces/{namespace}/workflows/{name}/resubmit
      body: "*"
    - selector: landfall.v1.WorkflowService.DeleteWorkflow
      delete: /v1/namespaces/{namespace}/workflows/{name}
    - selector: landfall.v1.LogService.ReadLogs
      get: /v1/namespaces/{namespace}/workflows/{name}/logs
    - selector: landfall.v1.ExplainService.ExplainWorkflow
      get: /v1/namespaces/{namespace}/workflows/{name}/why
    - selector: landfall.v1.DoctorService.InspectNamespace
      get: /v1/namespaces/{namespace}/conditions
    - selector: landfall.v1.ObjectService.SaveSecret
      put: /v1/namespaces/{namespace}/secrets/{name}
      body: "*"
    - selector: landfall.v1.ObjectService.ListSecrets
      get: /v1/namespaces/{namespace}/secrets
    - selector: landfall.v1.ObjectService.DeleteSecret
      delete: /v1/namespaces/{namespace}/secrets/{name}
    - selector: landfall.v1.ObjectService.SaveConfigMap
      put: /v1/namespaces/{namespace}/config-maps/{name}
      body: "*"
    - selector: landfall.v1.ObjectService.ListConfigMaps
      get: /v1/namespaces/{namespace}/config-maps
    - selector: landfall.v1.ObjectService.DeleteConfigMap
      delete: /v1/namespaces/{namespace}/config-maps/{name}
    - selector: landfall.v1.SemaphoreService.SetSemaphore
      put: /v1/namespaces/{namespace}/semaphores/{key}
      body: "*"
    - selector: landfall.v1.SemaphoreService.GetSemaphore
      get: /v1/namespaces/{namespace}/semaphores/{key}
    - selector: landfall.v1.SemaphoreService.DeleteSemaphore
      delete: /v1/namespaces/{namespace}/semaphores/{key}
    - selector: landfall.v1.CronService.CreateCron
      post: /v1/namespaces/{namespace}/cron-workflows
      body: "*"
    - selector: landfall.v1.CronService.UpdateCron
      put: /v1/namespaces/{namespace}/cron-workflows/{name}
      body: "*"
    - selector: landfall.v1.CronService.CheckCron
      post: /v1/namespaces/{namespace}/cron-workflow-checks
      body: "*"
    - selector: landfall.v1.CronService.GetCron
      get: /v1/namespaces/{namespace}/cron-workflows/{name}
    - selector: landfall.v1.CronService.ListCrons
      get: /v1/namespaces/{namespace}/cron-workflows
      additional_bindings:
        - get: /v1/cron-workflows
    - selector: landfall.v1.CronService.DeleteCron
      delete: /v1/namespaces/{namespace}/cron-workflows/{name}
    - selector: landfall.v1.CronService.SuspendCron
      post: /v1/namespaces/{namespace}/cron-workflows/{name}/suspend
      body: "*"
    - selector: landfall.v1.CronService.ResumeCron
      post: /v1/namespaces/{namespace}/cron-workflows/{name}/resume
      body: "*"
    - selector: landfall.v1.CronService.TriggerCron
      post: /v1/namespaces/{namespace}/cron-workflows/{name}/trigger
      body: "*"
    - selector: landfall.v1.CronService.BackfillCron
      post: /v1/namespaces/{namespace}/cron-workflows/{name}/backfill
      body: "*"
    - selector: landfall.v1.CronService.ListSlots
      get: /v1/namespaces/{namespace}/cron-workflows/{name}/slots
    - selector: landfall.v1.CronService.PreviewSlots
      get: /v1/namespaces/{namespace}/cron-workflows/{name}/next
    - selector: landfall.v1.TemplateService.SaveTemplate
      post: /v1/namespaces/{namespace}/templates
      body: "*"
      additional_bindings:
        - post: /v1/cluster-templates
          body: "*"
    - selector: landfall.v1.TemplateService.GetTemplate
      get: /v1/namespaces/{namespace}/templates/{name}
      additional_bindings:
        - get: /v1/cluster-templates/{name}
    - selector: landfall.v1.TemplateService.ListTemplates
      get: /v1/namespaces/{namespace}/templates
      additional_bindings:
        - get: /v1/cluster-templates
    - selector: landfall.v1.TemplateService.ListTemplateRevisions
      get: /v1/namespaces/{namespace}/templates/{name}/revisions
      additional_bindings:
        - get: /v1/cluster-templates/{name}/revisions
    - selector: landfall.v1.TemplateService.DeleteTemplate
      delete: /v1/namespaces/{namespace}/templates/{name}
      additional_bindings:
        - delete: /v1/cluster-templates/{name}
