package recording

import "testing"

func TestOnlyWholeWordsOfTheWorkflowAreKept(t *testing.T) {
	x := newRedactor(nil, encode([]string{"alpine", "regions:\neu-west\nap"}))
	const want = `["redacted-1","alpine","eu-west","ap","redacted-2"]`
	if got := x.replaceParts(`["lpin","alpine","eu-west","ap","eu west"]`); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
