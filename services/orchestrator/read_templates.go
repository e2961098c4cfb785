package orchestrator

import (
	"context"
	"encoding/json"

	"github.com/landfall-workflows/landfall/pkg/language/definition"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
	"github.com/landfall-workflows/landfall/services/orchestrator/internal/store"
)

// maxCalledBytes keeps a large library from making a workflow too large to get.
const maxCalledBytes = 1 << 20

// calledTemplates returns the templates of stored templates that the nodes run, each once.
func (s *Service) calledTemplates(ctx context.Context, run store.Run, nodes []*landfallv1.Node) ([]*landfallv1.CalledTemplate, error) {
	type address struct {
		definition.Ref

		template string
	}
	wanted := map[address]*landfallv1.TemplateRevision{}
	for _, node := range nodes {
		if source := node.TemplateSource; source != nil {
			wanted[address{definition.Ref{Name: source.Name, ClusterScope: source.ClusterScope}, node.TemplateName}] = source
		}
	}
	if len(wanted) == 0 {
		return nil, nil
	}
	library, err := store.Library(s.db.Read(ctx), run)
	if err != nil {
		return nil, err
	}
	var called []*landfallv1.CalledTemplate
	room := maxCalledBytes
	for _, stored := range library {
		for _, template := range stored.Templates {
			at := address{stored.Ref, template.Name}
			if wanted[at] == nil {
				continue
			}
			definition, err := json.Marshal(template)
			if err != nil {
				return nil, err
			}
			if len(definition) <= room {
				room -= len(definition)
				called = append(called, &landfallv1.CalledTemplate{Source: wanted[at], Name: template.Name, Definition: string(definition)})
			}
			delete(wanted, at)
		}
	}
	return called, nil
}
