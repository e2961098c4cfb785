package storekey_test

import (
	"slices"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/artifact/storekey"
)

const (
	run    = "019b7342-5c1e-7a3b-8f00-5d2c9a7e4b11"
	random = "6f1c2d3e-4a5b-4c6d-8e7f-901234567890"
)

func TestMentionedFindsWholeKeysOrElseTheirDirectories(t *testing.T) {
	upload := "uploads/team/" + random
	for text, want := range map[string][]string{
		run + "/pod/f.tgz": {run + "/pod/f.tgz"},
		`{"key":"/` + run + `//pod/f.tgz","a":"b-c"}`:   {run + "/pod/f.tgz"},
		`"` + run + `/pod/part-{{item}}"`:               {run + "/pod"},
		`"` + run + `/{{item}}/x" and ` + run + "-more": {run, run},
		`"` + upload + `/sales.csv"`:                    {upload + "/sales.csv"},
		`"` + upload + `/our sales.csv"`:                {upload},
		`"` + upload + `/größe.csv"`:                    {upload},
		random + "/file, other/team/" + random:          nil,
		"a-b-c-d-e-f-g-h-i-j-k-l-m-n-o-p-q-r-s-t-u-v-w": nil,
		run[:35]: nil,
	} {
		if got := storekey.Mentioned(text); !slices.Equal(got, want) {
			t.Errorf("%s mentions %q, want %q", text, got, want)
		}
	}
}

func TestAnUploadIsKnownByItsKeyInItsNamespaceOnly(t *testing.T) {
	key := storekey.NewUpload("team", "sales.csv")
	if !storekey.IsUpload("team", key) || storekey.IsUpload("other", key) || storekey.IsUpload("team", "uploads/team/mine/sales.csv") {
		t.Errorf("%s is misjudged", key)
	}
}

func TestLineageEndsWithTheEmptyKey(t *testing.T) {
	if got := storekey.Lineage("a/b/c"); !slices.Equal(got, []string{"a/b/c", "a/b", "a", ""}) {
		t.Errorf("got %q", got)
	}
}
