package scheduler_test

import (
	"maps"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/api/identity"
	"github.com/landfall-workflows/landfall/pkg/spec"
	landfallv1 "github.com/landfall-workflows/landfall/proto/landfall/v1"
)

func TestRunIsByWhoSavedTheCronWorkflowOrWhoTriggeredIt(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		const forged = `labels: {workflows.argoproj.io/creator: boss, workflows.argoproj.io/actor: boss}`
		ann, err := identity.Forward(f.t.Context(), &landfallv1.User{Subject: "ann", Email: "a@b"})
		f.check(err)
		_, err = f.CreateCron(ann, &landfallv1.CreateCronRequest{
			Namespace: namespace, Manifest: manifest("name: "+name+", "+forged, everyMinute+", workflowMetadata: {"+forged+"}"),
		})
		f.check(err)
		until("90s")
		bob, err := identity.Forward(f.t.Context(), &landfallv1.User{Subject: "bob"})
		f.check(err)
		_, err = f.TriggerCron(bob, &landfallv1.TriggerCronRequest{
			Namespace: namespace, Name: name, Options: &landfallv1.SubmitOptions{Labels: map[string]string{spec.LabelCreator: "boss"}},
		})
		f.check(err)
		got := map[string]string{}
		for _, run := range f.runs() {
			got[run.Labels[spec.LabelCreator]] = run.Labels[spec.LabelCreator+spec.LabelSuffixEmail] + run.Labels[spec.LabelActor]
		}
		if want := map[string]string{"ann": "a.at.b", "bob": ""}; !maps.Equal(got, want) {
			f.t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestIdempotencyKeyIsItsUsersOwn(t *testing.T) {
	f := onRealClock(t, 0)
	f.create(`schedules: ["0 0 30 2 *"]`)
	made := func(user string) (cron, run string) {
		ctx, err := identity.Forward(t.Context(), &landfallv1.User{Subject: user})
		f.check(err)
		created, err := f.CreateCron(ctx, &landfallv1.CreateCronRequest{
			Namespace: namespace, Manifest: manifest("generateName: job-", `schedules: ["0 0 30 2 *"]`), IdempotencyKey: "key",
		})
		f.check(err)
		triggered, err := f.TriggerCron(ctx, &landfallv1.TriggerCronRequest{Namespace: namespace, Name: name, IdempotencyKey: "key"})
		f.check(err)
		return created.Cron.Uid, triggered.Slot.RunUid
	}
	annsCron, annsRun := made("ann")
	if cron, run := made("bob"); cron == annsCron || run == annsRun {
		t.Errorf("bob got the cron %s and the run %s, and ann %s and %s", cron, run, annsCron, annsRun)
	}
	if cron, run := made("ann"); cron != annsCron || run != annsRun {
		t.Errorf("ann's repeats got %s and %s, not %s and %s", cron, run, annsCron, annsRun)
	}
}
