package database

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAPasswordIsReadWholeOrRefusedUnshown(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://me:a%40b%2Fc%25d%20e@db/landfall":     "a@b/c%d e",
		"postgres://me:a:b+c=d&e#f?g$@db/landfall":        "a:b+c=d&e#f?g$",
		"postgres://:secret@db/landfall?user=me@corp.com": "secret",
		"postgres://db:5432/x?user=me@corp&password=p":    "p",
		"postgres://me:top@secret@db/landfall":            "",
		"postgres://me:top/secret@db/landfall":            "",
		"postgres://me:123/secret@db/landfall":            "",
		"postgres://me:top@se/cret@db/landfall":           "",
		"postgres://me:top/se?cret@db/landfall":           "",
		"postgres://me:top%secret@db/landfall":            "",
		"postgres://me:top secret@db/landfall":            "",
	} {
		hosts, err := parseHosts(url)
		if want == "" && !errors.Is(err, errUnescaped) || want != "" && (err != nil || hosts[0].ConnConfig.Password != want) {
			t.Errorf("%s: want the password %q, got the error %v", url, want, err)
		}
	}
}

func TestEachHostKeepsItsOwnTLS(t *testing.T) {
	hosts, err := parseHosts("postgres://one,two:6432/landfall?sslmode=prefer&target_session_attrs=standby")
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, host := range hosts {
		config := host.ConnConfig
		fmt.Fprintln(&got, addressOf(config), config.TLSConfig.ServerName, len(config.Fallbacks), config.Fallbacks[0].Host, config.ValidateConnect == nil)
	}
	if want := "one:5432 one 1 one true\ntwo:6432 two 1 two true\n"; got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}
