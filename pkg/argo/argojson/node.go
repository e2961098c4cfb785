package argojson

import (
	"cmp"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func (g graph) nodes(workflow string) map[string]Node {
	nodes := make(map[string]Node, len(g))
	for _, v := range g {
		node := v.node()
		node.TemplateScope = v.scope(workflow)
		nodes[v.GetId()] = node
	}
	return nodes
}

func (v *vertex) node() Node {
	node := Node{
		ID:           v.GetId(),
		Name:         v.GetName(),
		DisplayName:  v.GetDisplayName(),
		Type:         typeNames[v.GetType()],
		TemplateName: v.GetTemplateName(),
		BoundaryID:   v.GetBoundaryId(),
		Phase:        Phase(v.GetPhase()),
		Message:      v.GetMessage(),
		StartedAt:    timeOf(v.GetStartedAt()),
		FinishedAt:   timeOf(v.GetFinishedAt()),
		NodeFlag:     NodeFlag{Hooked: v.GetHook() != "", Retried: v.isTry()},
		Inputs:       valuesOf(v.GetInputs()),
		Outputs:      valuesOf(v.GetOutputs()),
		Children:     v.children,
		Daemoned:     v.GetDaemoned(),

		ResourcesDuration: v.GetResourceSeconds(),
	}
	if source := v.GetTemplateSource(); v.GetByReference() {
		node.TemplateName, node.TemplateRef = "", &spec.TemplateRef{Name: source.GetName(), Template: v.GetTemplateName(), ClusterScope: source.GetClusterScope()}
	}
	if node.Message == "" && v.GetRerunReason() != "" {
		node.Message = "not carried over: " + v.GetRerunReason()
	}
	node.Message = cmp.Or(node.Message, v.GetResumeNote())
	if memo := v.GetMemoization(); memo != nil {
		node.Memoization = &Memoization{Hit: memo.GetHit(), Key: memo.GetKey(), CacheName: memo.GetCache()}
	}
	if v.GetWait().GetReason() == landfallv1.WaitReason_WAIT_REASON_LOCK {
		node.Synchronization = &Synchronization{Waiting: strings.TrimPrefix(v.GetWait().GetMessage(), "Waiting for the lock ")}
	}
	if v.total > 0 {
		node.Progress = Progress(&landfallv1.Progress{Done: v.done, Total: v.total})
	}
	if attempts := v.GetAttempts(); len(attempts) > 0 {
		last := attempts[len(attempts)-1]
		node.PodIP, node.HostNodeName = last.GetPodIp(), last.GetHostNodeName()
	}
	if v.isBoundary() && v.GetFinishedAt() != nil {
		for _, tail := range v.outbound() {
			node.OutboundNodes = append(node.OutboundNodes, tail.GetId())
		}
	}
	return node
}

func (v *vertex) scope(workflow string) string {
	caller := v
	for caller != nil && caller.GetId() != v.GetBoundaryId() {
		caller = caller.parent
	}
	if caller == nil || caller.GetTemplateSource() == nil {
		return "local/" + workflow
	}
	return scopeOf(caller.GetTemplateSource())
}
