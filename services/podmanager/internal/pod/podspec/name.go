package podspec

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// SecondName is the name for an attempt's pod when another pod has the first. Every replica works
// out the same one from the launch's token, and a copy of the database, whose attempt has the same ID, another.
func SecondName(first, token string) string {
	sum := sha256.Sum256([]byte(token))
	suffix := fmt.Sprintf("-%x", sum[:4])
	stem := first[:min(len(first), validation.DNS1123SubdomainMaxLength-len(suffix))]
	return strings.TrimRight(stem, ".-") + suffix
}
