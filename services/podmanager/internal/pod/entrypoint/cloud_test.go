package entrypoint

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const (
	ecr = "123456789012.dkr.ecr.eu-west-1.amazonaws.com"
	gar = "europe-docker.pkg.dev"
	acr = "team.azurecr.io"
	// projected stands for the token that the kubelet gives a service account.
	projected = "projected-token"
)

// clouds play the token services and registries of three clouds, in memory.
type clouds struct {
	*http.ServeMux

	images shelf
	// logins counts the requests that reached anything but a registry.
	logins int
}

// newClouds gives the process an identity in each, as their webhooks would, and shuts off every other source of one.
func newClouds(t *testing.T) *clouds {
	t.Helper()
	c := &clouds{ServeMux: http.NewServeMux(), images: newShelf()}
	c.images.push(t, "team/app", imageThatRuns("/app"))
	replaceInternet(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/v2/") {
			c.logins++
		}
		c.ServeHTTP(w, r)
	})
	metadata := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(metadata.Close)
	token := writeFile(t, projected)
	account := writeFile(t, fmt.Sprintf(`{"type": "external_account", "audience": "pool", "token_url": "https://google.test/token",
		"subject_token_type": "urn:ietf:params:oauth:token-type:jwt", "credential_source": {"file": %q}}`, token))
	for key, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "", "AWS_ACCESS_KEY": "", "AWS_SHARED_CREDENTIALS_FILE": writeFile(t, ""),
		"AWS_WEB_IDENTITY_TOKEN_FILE": token, "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/landfall",
		"AWS_ENDPOINT_URL_STS": "https://sts.test", "AWS_ENDPOINT_URL_ECR": "https://ecr.test",
		"GOOGLE_APPLICATION_CREDENTIALS": account, "GCE_METADATA_HOST": metadata.Listener.Addr().String(),
		"AZURE_TOKEN_CREDENTIALS": "WorkloadIdentityCredential", "AZURE_FEDERATED_TOKEN_FILE": token,
		"AZURE_AUTHORITY_HOST": "https://entra.test/", "AZURE_TENANT_ID": "tenant", "AZURE_CLIENT_ID": "client",
	} {
		t.Setenv(key, value)
	}
	c.playAWS()
	c.playGoogle()
	c.playAzure()
	return c
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func (c *clouds) reply(pattern, body string, allowed func(*http.Request) bool) {
	c.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if allowed != nil && !allowed(r) {
			http.Error(w, "denied", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, body)
	})
}

func (c *clouds) registry(host, user, password string) {
	c.HandleFunc(host+"/v2/", func(w http.ResponseWriter, r *http.Request) { c.images.serveTo(w, r, user, password) })
}

func (c *clouds) playAWS() {
	c.reply("POST sts.test/", `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><AssumeRoleWithWebIdentityResult>
		<Credentials><AccessKeyId>ID</AccessKeyId><SecretAccessKey>secret</SecretAccessKey><SessionToken>session</SessionToken></Credentials>
		</AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
		func(r *http.Request) bool { return r.FormValue("WebIdentityToken") == projected })
	token := base64.StdEncoding.EncodeToString([]byte("AWS:from-ecr"))
	c.reply("POST ecr.test/{$}", `{"authorizationData": [{"authorizationToken": "`+token+`"}]}`, func(r *http.Request) bool {
		signature := r.Header.Get("Authorization")
		return strings.Contains(signature, "Credential=ID/") && strings.Contains(signature, "/eu-west-1/ecr/aws4_request") &&
			r.Header.Get("X-Amz-Security-Token") == "session" && strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".GetAuthorizationToken")
	})
	c.registry(ecr, "AWS", "from-ecr")
}

func (c *clouds) playGoogle() {
	c.reply("POST google.test/token", `{"access_token": "from-google", "token_type": "Bearer", "expires_in": 3600}`,
		func(r *http.Request) bool { return r.FormValue("subject_token") == projected })
	c.registry(gar, "oauth2accesstoken", "from-google")
}

func (c *clouds) playAzure() {
	const tenant = "https://entra.test/tenant"
	c.reply("GET /common/discovery/instance", `{"tenant_discovery_endpoint": "`+tenant+`/v2.0/.well-known/openid-configuration"}`, nil)
	c.reply("GET entra.test/tenant/v2.0/.well-known/openid-configuration", `{"issuer": "`+tenant+`/v2.0",
		"authorization_endpoint": "`+tenant+`/oauth2/v2.0/authorize", "token_endpoint": "`+tenant+`/oauth2/v2.0/token"}`, nil)
	c.reply("POST entra.test/tenant/oauth2/v2.0/token", `{"access_token": "from-entra", "token_type": "Bearer", "expires_in": 3600}`, func(r *http.Request) bool {
		return r.FormValue("client_assertion") == projected && strings.Contains(r.FormValue("scope"), "containerregistry.azure.net")
	})
	c.reply("POST "+acr+"/oauth2/exchange", `{"refresh_token": "from-acr"}`, func(r *http.Request) bool {
		return r.FormValue("grant_type") == "access_token" && r.FormValue("access_token") == "from-entra" && r.FormValue("service") == acr
	})
	c.registry(acr, "00000000-0000-0000-0000-000000000000", "from-acr")
}

func TestACloudsRegistryIsReadWithThePodManagersIdentity(t *testing.T) {
	c := newClouds(t)
	for _, host := range []string{ecr, gar, acr} {
		finder := finderWith(host, "with-a-stale-secret")
		wantProgram(t, finder, "plain", host+"/team/app", "/app")
		c.logins = 0
		if wantProgram(t, finder, "with-a-stale-secret", host+"/team/app", "/app"); c.logins > 0 {
			t.Errorf("a second lookup in %s logged in again", host)
		}
	}
}

func TestNoCloudIsAskedWithoutNeed(t *testing.T) {
	c := newClouds(t)
	c.Handle("gcr.io/v2/", c.images)
	c.registry("own.azurecr.io", "me", "pw")
	c.registry("gcr.io.example.com", "oauth2accesstoken", "from-google")
	finder := finderWith("own.azurecr.io", "a")
	wantProgram(t, finder, "a", "gcr.io/team/app", "/app")
	wantProgram(t, finder, "a", "own.azurecr.io/team/app", "/app")
	for _, image := range []string{"gcr.io.example.com/team/app", "gcr.io/team/missing"} {
		if got, err := fill(t, finder, "a", corev1.Container{Image: image}); err == nil || c.logins > 0 {
			t.Errorf("%s: got %s, %v, after %d requests for a login", image, got, err, c.logins)
		}
	}
}

// The clouds' registries send callers to a bucket for an image's config.
func TestALoginDoesNotFollowARedirect(t *testing.T) {
	c, visits := newClouds(t), 0
	c.HandleFunc("bucket.test/v2/", func(w http.ResponseWriter, r *http.Request) {
		if visits++; r.Header.Get("Authorization") != "" {
			t.Errorf("the bucket was given %q", r.Header.Get("Authorization"))
		}
		c.images.ServeHTTP(w, r)
	})
	for _, host := range []string{ecr, gar, acr} {
		c.HandleFunc(host+"/v2/team/app/blobs/", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "https://bucket.test"+r.URL.Path, http.StatusTemporaryRedirect)
		})
		wantProgram(t, finderWith(""), "a", host+"/team/app", "/app")
	}
	if visits != 3 {
		t.Errorf("the bucket had %d visits", visits)
	}
}

func TestARefusedIdentityIsNamed(t *testing.T) {
	newClouds(t)
	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", writeFile(t, "another token"))
	_, err := fill(t, finderWith(""), "a", corev1.Container{Image: ecr + "/team/app"})
	if isRefusal(err) || !strings.Contains(fmt.Sprint(err), "the pod-manager has no AWS identity") {
		t.Errorf("got %v", err)
	}
}
