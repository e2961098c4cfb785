package argojson

import (
	"testing"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestEveryPhaseAndTypeHasArgosName(t *testing.T) {
	for number, name := range landfallv1.Phase_name {
		if number != 0 && phaseNames[landfallv1.Phase(number)] == "" {
			t.Errorf("%s has no name", name)
		}
	}
	for number, name := range landfallv1.NodeType_name {
		if number != 0 && typeNames[landfallv1.NodeType(number)] == "" {
			t.Errorf("%s has no name", name)
		}
	}
}
