package trust

import (
	"encoding/pem"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// PublicRoots is Mozilla's trust store as PEM, less the roots whose limits that form cannot express.
func PublicRoots() []byte {
	var certificates []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return certificates
}
