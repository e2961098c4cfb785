package spec

// Labels and annotations that Argo's users select on, and that Landfall therefore sets too.
const (
	LabelWorkflow                = "workflows.argoproj.io/workflow"
	LabelPhase                   = "workflows.argoproj.io/phase"
	LabelCompleted               = "workflows.argoproj.io/completed"
	LabelOnExit                  = "workflows.argoproj.io/on-exit"
	LabelInstanceID              = "workflows.argoproj.io/controller-instanceid"
	LabelCronWorkflow            = "workflows.argoproj.io/cron-workflow"
	LabelWorkflowTemplate        = "workflows.argoproj.io/workflow-template"
	LabelClusterWorkflowTemplate = "workflows.argoproj.io/cluster-workflow-template"
	LabelResubmittedFrom         = "workflows.argoproj.io/resubmitted-from-workflow"

	AnnotationNodeName      = "workflows.argoproj.io/node-name"
	AnnotationNodeID        = "workflows.argoproj.io/node-id"
	AnnotationDisplayName   = "workflows.argoproj.io/display-name"
	AnnotationScheduledTime = "workflows.argoproj.io/scheduled-time"
	AnnotationPodNameFormat = "workflows.argoproj.io/pod-name-format"
)

// LabelParallelismLimit, on a namespace, says how many of its workflows may run at once.
const LabelParallelismLimit = "workflows.argoproj.io/parallelism-limit"

// DefaultInstanceID is Landfall's value of [LabelInstanceID], unless the config has another.
const DefaultInstanceID = "landfall"

// AnnotationLease, on a workflow or a template, says how long its executors may be silent before
// their attempts count as lost, as a duration such as "10m".
const AnnotationLease = "landfall.io/lease"

// AnnotationDaemon is "true" on the pod of a daemon step.
const AnnotationDaemon = "landfall.io/daemon"

// LabelArtifactsOf is on a helper workflow that deletes the artifacts or archives a log of another workflow, and has that one's name.
const LabelArtifactsOf = "landfall.io/artifacts-of"

// MainContainer is the name of the container whose output and exit code are the step's.
const MainContainer = "main"
