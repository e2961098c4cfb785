package bucket

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/minio/minio-go/v7/pkg/encrypt"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// s3Encryption is how the server is asked to encrypt objects. The zero value asks nothing.
type s3Encryption struct {
	byServer encrypt.ServerSide
	password string
	bucket   string
}

func newS3Encryption(location *spec.S3Artifact, secrets Secrets, secure bool) (s3Encryption, error) {
	options := location.EncryptionOptions
	if options == nil || !options.EnableEncryption {
		return s3Encryption{}, nil
	}
	values, err := secrets.Text(options.ServerSideCustomerKeySecret)
	if err != nil {
		return s3Encryption{}, err
	}
	e := s3Encryption{password: values[0], bucket: location.Bucket}
	switch {
	case e.password != "" && options.KMSKeyID != "":
		err = errors.New("set only one of serverSideCustomerKeySecret and kmsKeyId")
	case e.password != "" && !secure:
		err = errors.New("serverSideCustomerKeySecret needs TLS, since the key is sent with each request")
	case options.KMSKeyID == "":
		e.byServer = encrypt.NewSSE()
	case options.KMSEncryptionContext == "":
		e.byServer, err = encrypt.NewSSEKMS(options.KMSKeyID, nil)
	default:
		e.byServer, err = encrypt.NewSSEKMS(options.KMSKeyID, json.RawMessage(options.KMSEncryptionContext))
	}
	if err != nil {
		return e, fmt.Errorf("s3.encryptionOptions: %w", err)
	}
	return e, nil
}

func (e s3Encryption) of(key string) encrypt.ServerSide {
	if e.password == "" {
		return e.byServer
	}
	// Argo derives each object's key in this way, and what it stored must stay readable.
	return encrypt.DefaultPBKDF([]byte(e.password), []byte(e.bucket+key))
}
