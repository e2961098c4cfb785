package startup

import "testing"

func TestExpandFollowsKubernetes(t *testing.T) {
	env := map[string]string{"A": "1", "EMPTY": "", "REF": "$(A)"}
	lookup := func(name string) (string, bool) { value, ok := env[name]; return value, ok }
	for text, want := range map[string]string{
		"$(A)-$(A)": "1-1", "[$(EMPTY)]": "[]", "$(REF)": "$(A)", "$(B)": "$(B)", "$()": "$()",
		"$$(A)": "$(A)", "$$$(A)": "$1", "$$": "$", "$": "$", "$A ${A}": "$A ${A}",
		"$(A": "$(A", "$(A $$": "$(A $", "$(x $(A))": "$(x $(A))", "$é": "$é",
	} {
		if got := Expand(text, lookup); got != want {
			t.Errorf("Expand(%q) = %q, want %q", text, got, want)
		}
	}
}
