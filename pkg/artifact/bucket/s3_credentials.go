package bucket

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

// s3Credentials prefers keys to a role, and a role to the process's own identity.
func s3Credentials(location *spec.S3Artifact, secrets Secrets) (*credentials.Credentials, error) {
	keys, err := secrets.Text(location.AccessKeySecret, location.SecretKeySecret, location.SessionTokenSecret)
	if err != nil {
		return nil, err
	}
	if location.AccessKeySecret != nil && location.AccessKeySecret.Name != "" {
		// A Secret that was made with echo ends in a newline.
		id, key, token := strings.TrimSpace(keys[0]), strings.TrimSpace(keys[1]), strings.TrimSpace(keys[2])
		if id == "" || key == "" {
			return nil, errors.New("s3.accessKeySecret and s3.secretKeySecret must both have a value")
		}
		return credentials.NewStaticV4(id, key, token), nil
	}
	own := credentials.New(&defaultChain{&credentials.EnvAWS{}})
	if location.RoleARN == "" {
		return own, nil
	}
	region := cmp.Or(location.Region, os.Getenv("AWS_REGION"))
	return credentials.New(&assumedRole{own: own, STSAssumeRole: credentials.STSAssumeRole{
		STSEndpoint: cmp.Or(os.Getenv("AWS_ENDPOINT_URL_STS"), stsEndpoint(region)),
		Options:     credentials.STSAssumeRoleOptions{RoleARN: location.RoleARN, RoleSessionName: "landfall", Location: cmp.Or(region, "us-east-1")},
	}}), nil
}

func stsEndpoint(region string) string {
	switch {
	case region == "":
		return credentials.DefaultSTSRoleEndpoint
	case strings.HasPrefix(region, "cn-"):
		return "https://sts." + region + ".amazonaws.com.cn"
	}
	return "https://sts." + region + ".amazonaws.com"
}

// defaultChain looks where AWS's SDKs do. The library's own chain would hide a failure, and go on without an identity.
type defaultChain struct {
	// Provider is the one that was asked last.
	credentials.Provider
}

func (o *defaultChain) RetrieveWithCredContext(cc *credentials.CredContext) (value credentials.Value, err error) {
	for _, o.Provider = range []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}, &credentials.IAM{}} {
		if value, err = o.Provider.RetrieveWithCredContext(cc); err == nil && value.AccessKeyID != "" {
			return value, nil
		}
	}
	return value, fmt.Errorf("the location has no accessKeySecret, and this process has no AWS identity: %w", cmp.Or(err, errors.New("none was offered")))
}

// assumedRole signs each request for the role with the process's own keys, which expire too.
type assumedRole struct {
	credentials.STSAssumeRole

	own *credentials.Credentials
}

func (r *assumedRole) RetrieveWithCredContext(cc *credentials.CredContext) (credentials.Value, error) {
	own, err := r.own.GetWithContext(cc)
	var role credentials.Value
	if err == nil {
		r.Options.AccessKey, r.Options.SecretKey, r.Options.SessionToken = own.AccessKeyID, own.SecretAccessKey, own.SessionToken
		role, err = r.STSAssumeRole.RetrieveWithCredContext(cc)
	}
	if err != nil {
		return role, fmt.Errorf("assume the role %s: %w", r.Options.RoleARN, err)
	}
	return role, nil
}
