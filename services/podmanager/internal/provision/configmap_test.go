package provision_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	podmanagerv1 "github.com/landfall-workflows/landfall/proto/landfall/podmanager/v1"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/podruntime"
	"github.com/landfall-workflows/landfall/services/podmanager/internal/provision"
)

type configMaps struct{ podruntime.Provisioner }

func (configMaps) ConfigMap(_ context.Context, _, name string) (*corev1.ConfigMap, error) {
	switch name {
	case "absent":
		return nil, nil
	case "down":
		return nil, errors.New("no answer")
	case "closed":
		return nil, &podruntime.Refusal{Message: "forbidden"}
	}
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"type": "Parameter"}, Annotations: map[string]string{"default": "b"}},
		Data:       map[string]string{"a": "one", "b": "two", "empty": ""},
	}, nil
}

func TestConfigMapKeyIsAnsweredOrExplained(t *testing.T) {
	for want, key := range map[string]*podmanagerv1.ConfigMapKey{
		"Value &{one}":                              {Name: "m", Key: "a", KeyAnnotation: "default", Selector: "type=Parameter"},
		"Value &{two}":                              {Name: "m", KeyAnnotation: "default"},
		"Value &{}":                                 {Name: "m", Key: "empty"},
		`Absent &{ConfigMap "m" has no key "c"`:     {Name: "m", Key: "c"},
		`Absent &{ConfigMap "m" has no annotation`:  {Name: "m", KeyAnnotation: "other"},
		`lacks the label type=Cache`:                {Name: "m", Key: "a", Selector: "type=Cache"},
		`Absent &{ConfigMap "absent" does not exis`: {Name: "absent", Key: "a"},
		`Absent &{"a/b" is no valid name`:           {Name: "a/b", Key: "a"},
		"Delayed &{no answer":                       {Name: "down", Key: "a"},
		"Refused &{forbidden":                       {Name: "closed", Key: "a"},
		"Refused &{the selector":                    {Name: "m", Key: "a", Selector: "=="},
	} {
		answer := provision.Service{Provisioner: configMaps{}, Timeout: time.Hour}.Answer(t.Context(), &podmanagerv1.AskRequest{
			Namespace: "ns", Question: &podmanagerv1.Question{Kind: &podmanagerv1.Question_ConfigMapKey{ConfigMapKey: key}},
		})
		if got := fmt.Sprintf("%T %[1]v", answer.GetKind()); !strings.Contains(got, want) {
			t.Errorf("%v: got %s, want %s", key, got, want)
		}
	}
}
