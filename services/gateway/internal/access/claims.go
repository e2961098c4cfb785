package access

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const emailVerified = "email_verified"

// claims are a token's, or the user info's. One of another type than is asked for counts as absent.
type claims map[string]json.RawMessage

func (c claims) text(name string) (text string) {
	_ = json.Unmarshal(c.value(name), &text)
	return text
}

func (c claims) list(name string) (list []string) {
	if text := c.text(name); text != "" {
		return []string{text}
	}
	_ = json.Unmarshal(c.value(name), &list)
	return list
}

func (c claims) value(name string) json.RawMessage {
	if name == "email" && c.emailUnverified() {
		return nil
	}
	return c[name]
}

// emailUnverified is true for the issuers that let users type any address, and then say so.
func (c claims) emailUnverified() bool {
	verified, said := c[emailVerified]
	return said && strings.Trim(string(verified), `"`) != "true"
}

// lacking gives those of the names that have no value.
func (c claims) lacking(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(c.list(name)) > 0 })
}

// with fills the gaps in an ID token's claims from the user info. Either may say that the e-mail address is unverified.
func (c claims) with(info claims) claims {
	whole := maps.Clone(c)
	for name, value := range info {
		if name != emailVerified && len(c.list(name)) == 0 {
			whole[name] = value
		}
	}
	if info.emailUnverified() {
		whole[emailVerified] = info[emailVerified]
	}
	return whole
}

// hint says why grants that name some claims may not have matched a user, or is empty.
func (c claims) hint(names []string) string {
	var elsewhere claims
	_ = json.Unmarshal(c["_claim_names"], &elsewhere)
	switch lacking := c.lacking(names); {
	case slices.Contains(lacking, "groups") && (elsewhere["groups"] != nil || c["hasgroups"] != nil):
		return "the issuer left the groups out of the token, as Entra ID does with over 200: have it send only those that are assigned to the application"
	case len(lacking) > 0 && len(lacking) == len(names):
		return fmt.Sprintf("the token brings none of the claims that grants name: %s", strings.Join(lacking, ", "))
	}
	return ""
}
