package scheduler_test

import (
	"testing"

	"google.golang.org/grpc/codes"

	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

const neverDue = `schedules: ["0 0 30 2 *"]`

func TestCreateRefusesAKeyThatComesWithAnotherManifest(t *testing.T) {
	f := onRealClock(t, 0)
	create := func(metadata, fields string) error {
		_, err := f.CreateCron(t.Context(), &landfallv1.CreateCronRequest{Namespace: namespace, Manifest: manifest(metadata, fields), IdempotencyKey: "key"})
		return err
	}
	f.check(create("name: job", neverDue))
	f.wantError(create("name: job", everyMinute), codes.AlreadyExists, `other content has made the cron workflow "job"`)
	f.wantError(create("name: other", neverDue), codes.AlreadyExists, `other content has made the cron workflow "job"`)
	f.check(create("name: job", neverDue))
}

func TestTriggerRefusesOtherContentAndACronWorkflowThatHasChanged(t *testing.T) {
	f := onRealClock(t, 0)
	created, err := f.CreateCron(t.Context(), &landfallv1.CreateCronRequest{Namespace: namespace, Manifest: manifest("name: job", neverDue)})
	f.check(err)
	trigger := func(key, uid string, generation int64, options *landfallv1.SubmitOptions) (string, error) {
		response, err := f.TriggerCron(t.Context(), &landfallv1.TriggerCronRequest{
			Namespace: namespace, Name: name, IdempotencyKey: key, Uid: uid, IfGeneration: generation, Options: options,
		})
		return response.GetSlot().GetRunName(), err
	}
	uid := created.Cron.Uid
	first, err := trigger("first", uid, 1, nil)
	f.check(err)
	_, err = trigger("first", uid, 1, &landfallv1.SubmitOptions{Parameters: []*landfallv1.Parameter{{Name: "day", Value: "2"}}})
	f.wantError(err, codes.AlreadyExists, `other content has made the workflow "`+first)

	_, err = f.UpdateCron(t.Context(), &landfallv1.UpdateCronRequest{Namespace: namespace, Name: name, Manifest: manifest("name: job", `schedules: ["0 0 31 2 *"]`)})
	f.check(err)
	if again, err := trigger("first", uid, 1, nil); err != nil || again != first {
		t.Errorf("the repeat gave %q, %v; want %q", again, err, first)
	}
	_, err = trigger("second", uid, 1, nil)
	f.wantError(err, codes.Aborted, "generation 1, but it is at 2")
	_, err = trigger("second", "another", 2, nil)
	f.wantError(err, codes.NotFound, "another has its name")
	if second, err := trigger("second", uid, 2, nil); err != nil || second == "" || second == first {
		t.Errorf("got %q, %v; want a new run", second, err)
	}
}
