package bucket_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket/buckettest"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

func withKeys(endpoint string) *spec.S3Artifact {
	return &spec.S3Artifact{
		Endpoint: endpoint, Bucket: "test", Region: "eu-west-1", Insecure: new(true),
		AccessKeySecret: buckettest.Secret("id\n"), SecretKeySecret: buckettest.Secret("key\n"),
	}
}

// headersOfPut shows what is asked of S3 for the options that the test cluster's server lacks.
func headersOfPut(t *testing.T, change func(*spec.S3Artifact)) http.Header {
	headers := make(chan http.Header, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { headers <- r.Header }))
	defer server.Close()
	location := withKeys(server.Listener.Addr().String())
	location.Insecure = nil
	location.CASecret = buckettest.Secret(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	change(location)
	check(t, open(t, spec.ArtifactLocation{S3: location}).Put(t.Context(), "key", strings.NewReader("x"), 1))
	return <-headers
}

func TestS3AsksForEncryption(t *testing.T) {
	const header = "X-Amz-Server-Side-Encryption"
	for _, c := range []struct {
		options    spec.S3Encryption
		name, want string
	}{
		{spec.S3Encryption{KMSKeyID: "ignored"}, header, ""},
		{spec.S3Encryption{EnableEncryption: true}, header, "AES256"},
		{spec.S3Encryption{EnableEncryption: true, KMSKeyID: "mine"}, header + "-Aws-Kms-Key-Id", "mine"},
		{
			spec.S3Encryption{EnableEncryption: true, KMSKeyID: "mine", KMSEncryptionContext: `{"a": "b"}`},
			header + "-Context", base64.StdEncoding.EncodeToString([]byte(`{"a":"b"}`)),
		},
		{spec.S3Encryption{EnableEncryption: true, ServerSideCustomerKeySecret: buckettest.Secret("hush")}, header + "-Customer-Algorithm", "AES256"},
	} {
		if got := headersOfPut(t, func(l *spec.S3Artifact) { l.EncryptionOptions = &c.options }).Get(c.name); got != c.want {
			t.Errorf("with %+v, %s is %q, want %q", c.options, c.name, got, c.want)
		}
	}
}

func TestS3AssumesARoleWithTheProcessesOwnKeys(t *testing.T) {
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("RoleArn") != "arn:aws:iam::1:role/step" || !strings.Contains(r.Header.Get("Authorization"), "Credential=own/") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprint(w, `<AssumeRoleResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleResult><Credentials>
			<AccessKeyId>role</AccessKeyId><SecretAccessKey>key</SecretAccessKey><Expiration>2100-01-01T00:00:00Z</Expiration>
			</Credentials></AssumeRoleResult></AssumeRoleResponse>`)
	}))
	defer sts.Close()
	// These come first in the search for an identity, which therefore never leaves the process.
	t.Setenv("AWS_ACCESS_KEY_ID", "own")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "key")
	t.Setenv("AWS_ENDPOINT_URL_STS", sts.URL)
	headers := headersOfPut(t, func(l *spec.S3Artifact) {
		l.AccessKeySecret, l.SecretKeySecret, l.RoleARN = nil, nil, "arn:aws:iam::1:role/step"
	})
	if got := headers.Get("Authorization"); !strings.Contains(got, "Credential=role/") {
		t.Errorf("the request was signed as %s", got)
	}
}
