package cloudlogin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/signer"
)

// ecrHost is strict about the region, since anyone may name a bucket under s3.amazonaws.com.
var ecrHost = regexp.MustCompile(`^\d{12}\.dkr[.-]ecr(-fips)?\.([a-z]{2,4}(?:-[a-z]+)+-\d+)\.(amazonaws\.com|amazonaws\.com\.cn|on\.aws)$`)

// ecrLogin calls GetAuthorizationToken, whose token is good for every registry of the region that the identity may read.
func ecrLogin(ctx context.Context, client *http.Client, host string) (authn.AuthConfig, error) {
	keys, err := awsKeys(ctx, client)
	if err != nil {
		return authn.AuthConfig{}, err
	}
	parts := ecrHost.FindStringSubmatch(host)
	fips, region, domain := parts[1], parts[2], parts[3]
	endpoint := "https://api.ecr" + fips + "." + region + "." + domain
	if domain == "on.aws" { // The names that IPv6 reaches too.
		endpoint = "https://ecr" + fips + "." + region + ".api.aws"
	}
	const body = "{}"
	endpoint = strings.TrimSuffix(cmp.Or(os.Getenv("AWS_ENDPOINT_URL_ECR"), endpoint), "/") + "/"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(body))
	if err != nil {
		return authn.AuthConfig{}, err
	}
	request.Header.Set("Content-Type", "application/x-amz-json-1.1")
	request.Header.Set("X-Amz-Target", "AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken")
	request.Header.Set("X-Amz-Content-Sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(body))))
	var reply struct {
		AuthorizationData []struct {
			AuthorizationToken string `json:"authorizationToken"`
		} `json:"authorizationData"`
	}
	request = signer.SignV4WithServiceType(*request, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken, region, "ecr")
	if err := call(client, request, &reply); err != nil {
		return authn.AuthConfig{}, err
	}
	if len(reply.AuthorizationData) == 0 {
		return authn.AuthConfig{}, errors.New("ECR's reply has no token")
	}
	return authn.AuthConfig{Auth: reply.AuthorizationData[0].AuthorizationToken}, nil
}

// awsKeys looks in the environment and the credentials file, and then asks for the role of the
// service account, the pod or the node.
func awsKeys(ctx context.Context, client *http.Client) (keys credentials.Value, err error) {
	role := &credentials.IAM{}
	if os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") != "" {
		role.Endpoint = os.Getenv("AWS_ENDPOINT_URL_STS")
	}
	for _, provider := range []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}, role} {
		if keys, err = provider.RetrieveWithCredContext(&credentials.CredContext{Client: client, Context: ctx}); err == nil && keys.AccessKeyID != "" {
			return keys, nil
		}
	}
	return keys, cmp.Or(err, errors.New("no keys were offered"))
}
