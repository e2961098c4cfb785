package bucket_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket/buckettest"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// Each emulator needs an empty bucket called "test". S3 is tested against a real server, in test/cluster.
var (
	gcsEmulator   = flag.String("gcs.emulator", "", "the URL of a GCS emulator to use in place of the fake")
	azureEmulator = flag.String("azure.emulator", "", "the URL, with the account, of an Azure emulator to use in place of the fake")
	azureKey      = flag.String("azure.key", "", "that account's key")
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, location spec.ArtifactLocation) bucket.Bucket {
	t.Helper()
	b, err := bucket.Open(&location, buckettest.Secrets)
	check(t, err)
	return b
}

func TestGCS(t *testing.T) {
	location := buckettest.GCS(t)
	if *gcsEmulator != "" {
		t.Setenv("STORAGE_EMULATOR_HOST", *gcsEmulator)
	}
	buckettest.Run(t, open(t, spec.ArtifactLocation{GCS: location}), "")
}

func TestAzure(t *testing.T) {
	location := buckettest.Azure(t)
	if *azureEmulator != "" {
		location.Endpoint, location.AccountKeySecret = *azureEmulator, buckettest.Secret(*azureKey)
	}
	buckettest.Run(t, open(t, spec.ArtifactLocation{Azure: location}), "")
}

func TestGCSTradesAServiceAccountKeyForAToken(t *testing.T) {
	objects := buckettest.GCSHandler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token" && r.FormValue("assertion") != "":
			fmt.Fprint(w, `{"access_token": "granted", "token_type": "Bearer"}`)
		case r.Header.Get("Authorization") == "Bearer granted":
			objects.ServeHTTP(w, r)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	t.Setenv("STORAGE_EMULATOR_HOST", server.URL)
	private, err := rsa.GenerateKey(rand.Reader, 1024)
	check(t, err)
	key, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "step@example.test", "token_uri": server.URL + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)})),
	})
	check(t, err)
	b := open(t, spec.ArtifactLocation{GCS: &spec.GCSArtifact{Bucket: "test", ServiceAccountKeySecret: buckettest.Secret(string(key))}})
	check(t, b.Put(t.Context(), "key", strings.NewReader("x"), 1))
}

func TestAzureTakesASharedAccessSignature(t *testing.T) {
	location := buckettest.Azure(t)
	location.AccountKeySecret = buckettest.Secret("?sv=2024-11-04&sig=hush\n")
	check(t, open(t, spec.ArtifactLocation{Azure: location}).Put(t.Context(), "key", strings.NewReader("x"), 1))
}

func TestFaultyLocationsAreRefusedByName(t *testing.T) {
	s3 := func(change func(*spec.S3Artifact)) spec.ArtifactLocation {
		location := withKeys("127.0.0.1:1")
		change(location)
		return spec.ArtifactLocation{S3: location}
	}
	for want, location := range map[string]spec.ArtifactLocation{
		"endpoint and a bucket": s3(func(l *spec.S3Artifact) { l.Bucket = "" }),
		"only a host and port":  s3(func(l *spec.S3Artifact) { l.Endpoint = "http://127.0.0.1:1" }),
		"addressingStyle":       s3(func(l *spec.S3Artifact) { l.AddressingStyle = "dns" }),
		"no PEM certificate":    s3(func(l *spec.S3Artifact) { l.CASecret = buckettest.Secret("text") }),
		"must both have":        s3(func(l *spec.S3Artifact) { l.SecretKeySecret = nil }),
		"needs TLS": s3(func(l *spec.S3Artifact) {
			l.EncryptionOptions = &spec.S3Encryption{EnableEncryption: true, ServerSideCustomerKeySecret: buckettest.Secret("key")}
		}),
		"needs a bucket":                  {GCS: &spec.GCSArtifact{}},
		"needs a container":               {Azure: &spec.AzureArtifact{}},
		"accountKeySecret or useSDKCreds": {Azure: &spec.AzureArtifact{Endpoint: "http://127.0.0.1:1/account", Container: "test"}},
	} {
		if _, err := bucket.Open(&location, buckettest.Secrets); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
