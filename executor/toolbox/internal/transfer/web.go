package transfer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// webFile is a file that is read with GET and written with PUT.
type webFile struct {
	client *http.Client
	// request has the URL and the headers. The client drops its credentials on a redirect to another host.
	request *http.Request
}

func openWebFile(ctx context.Context, location *spec.ArtifactLocation, secrets bucket.Secrets) (webFile, error) {
	source := location.HTTP
	if source == nil {
		source = &spec.HTTPArtifact{URL: location.Artifactory.URL, Auth: &spec.HTTPAuth{BasicAuth: location.Artifactory.BasicAuth}}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.URL, nil)
	if err != nil {
		return webFile{}, err
	}
	for _, header := range source.Headers {
		request.Header.Add(header.Name, header.Value)
	}
	transport := bucket.Transport()
	transport.DisableCompression = false // Some servers compress whether or not they are asked to.
	file := webFile{client: &http.Client{Transport: transport}, request: request}
	if source.Auth == nil {
		return file, nil
	}
	if transport.TLSClientConfig.Certificates, err = certificates(source.Auth.ClientCert, secrets); err != nil {
		return file, err
	}
	basic, err := secrets.Text(source.Auth.BasicAuth.UsernameSecret, source.Auth.BasicAuth.PasswordSecret)
	if err != nil {
		return file, err
	}
	if basic[0] != "" || basic[1] != "" {
		request.SetBasicAuth(basic[0], basic[1])
	}
	return file, file.addToken(ctx, source.Auth.OAuth2, secrets)
}

func certificates(source spec.ClientCert, secrets bucket.Secrets) ([]tls.Certificate, error) {
	pair, err := secrets.Text(source.ClientCertSecret, source.ClientKeySecret)
	if err != nil || pair[0] == "" && pair[1] == "" {
		return nil, err
	}
	certificate, err := tls.X509KeyPair([]byte(pair[0]), []byte(pair[1]))
	if err != nil {
		return nil, fmt.Errorf("http.auth.clientCert: %w", err)
	}
	return []tls.Certificate{certificate}, nil
}

func (f webFile) addToken(ctx context.Context, source spec.OAuth2, secrets bucket.Secrets) error {
	values, err := secrets.Text(source.ClientIDSecret, source.ClientSecretSecret, source.TokenURLSecret)
	if err != nil || values[2] == "" {
		return err
	}
	flow := clientcredentials.Config{
		ClientID: values[0], ClientSecret: values[1], TokenURL: strings.TrimSpace(values[2]), Scopes: source.Scopes, EndpointParams: url.Values{},
	}
	for _, parameter := range source.EndpointParams {
		flow.EndpointParams.Add(parameter.Key, parameter.Value)
	}
	return retry(ctx, func() error {
		token, err := flow.Token(context.WithValue(ctx, oauth2.HTTPClient, f.client))
		if err != nil {
			return fmt.Errorf("http.auth.oauth2: %w", withoutURL(err)) // The URL comes from a Secret.
		}
		token.SetAuthHeader(f.request)
		return nil
	})
}

func (f webFile) get(ctx context.Context, path string) error {
	err := download(ctx, path, func() (io.ReadCloser, error) { return f.send(f.request) })
	if bucket.IsNotFound(err) {
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	return err
}

func (f webFile) put(ctx context.Context, path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return errors.New("a URL holds one file, so a directory must be packed: remove `archive: {none: {}}`")
	}
	return upload(ctx, path, func(content *io.SectionReader) error {
		request := f.request.Clone(ctx)
		request.Method, request.ContentLength = http.MethodPut, content.Size()
		if content.Size() > 0 {
			request.Body = io.NopCloser(content)
			request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(content.Outer())), nil }
		}
		body, err := f.send(request)
		if err != nil {
			return err
		}
		return body.Close()
	})
}

func (f webFile) send(request *http.Request) (io.ReadCloser, error) {
	response, err := f.client.Do(request)
	if err == nil {
		status := response.StatusCode
		switch {
		case status >= http.StatusMultipleChoices:
			err = &bucket.StatusError{Status: status, Reason: http.StatusText(status), NotFound: status == http.StatusNotFound}
		case response.Request.Method != request.Method:
			err = errors.New("the server redirected it to a GET, so nothing was stored")
		default:
			return response.Body, nil
		}
		response.Body.Close()
	}
	return nil, RequestError(request, err)
}

// RequestError names a failed request without its URL's password and query, which may be secret.
func RequestError(request *http.Request, err error) error {
	return fmt.Errorf("%s %s://%s%s: %w", request.Method, request.URL.Scheme, request.URL.Host, request.URL.EscapedPath(), withoutURL(err))
}

func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
