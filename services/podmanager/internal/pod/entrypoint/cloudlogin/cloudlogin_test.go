package cloudlogin

import "testing"

func TestOnlyACloudsOwnRegistriesGetItsLogin(t *testing.T) {
	for want, hosts := range map[string][]string{
		"AWS": {
			"123456789012.dkr.ecr.eu-west-1.amazonaws.com", "123456789012.dkr.ecr-fips.us-gov-west-1.amazonaws.com",
			"123456789012.dkr.ecr.cn-north-1.amazonaws.com.cn", "123456789012.dkr-ecr.eu-west-2.on.aws",
		},
		"Google Cloud": {"gcr.io", "eu.gcr.io", "europe-west4-docker.pkg.dev"},
		"Azure":        {"team.azurecr.io", "team-a1b2.azurecr.cn"},
		"": {
			"index.docker.io", "public.ecr.aws", "123456789012.dkr.ecr.s3.amazonaws.com", "123456789012.dkr.ecr.s3-us-west-2.amazonaws.com",
			"123456789012.dkr.ecr.eu-west-1.amazonaws.com.example.com", "mygcr.io", "gcr.io.example.com", "gcr.io:5000", "teamazurecr.io",
		},
	} {
		for _, host := range hosts {
			if got, _ := cloudOf(host); got.name != want {
				t.Errorf("%s: got %q, want %q", host, got.name, want)
			}
		}
	}
}
