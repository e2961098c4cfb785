package toolbox

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// maxBody is the most that a step's result may hold.
const maxBody = 4 << 20

// request carries out an http template, once. The response's body is the result, even of a failure.
func request(ctx context.Context, template *spec.HTTP, secrets bucket.Secrets) (*string, error) {
	if timeout := template.Timeout(); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no whole response within timeoutSeconds (%v)", timeout))
		defer cancel()
	}
	sent, err := newRequest(ctx, template, secrets)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: template.InsecureSkipVerify}
	defer transport.CloseIdleConnections()
	response, err := (&http.Client{Transport: transport}).Do(sent)
	if err != nil {
		return nil, requestError(sent, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return nil, requestError(sent, err)
	}
	if len(body) > maxBody {
		return nil, fmt.Errorf("the response is larger than the limit of %d MiB: fetch it as an http artifact", maxBody>>20)
	}
	return new(string(body)), judge(template, sent, response, string(body))
}

func newRequest(ctx context.Context, template *spec.HTTP, secrets bucket.Secrets) (*http.Request, error) {
	body := []byte(template.Body)
	if template.BodyFrom != nil {
		body = template.BodyFrom.Bytes
	}
	sent, err := http.NewRequestWithContext(ctx, template.Method, template.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	for _, header := range template.Headers {
		value := header.Value
		if header.ValueFrom != nil && header.ValueFrom.SecretKeyRef != nil {
			secret, err := secrets(header.ValueFrom.SecretKeyRef)
			if err != nil {
				return nil, fmt.Errorf("header %s: %w", header.Name, err)
			}
			value = strings.TrimSpace(string(secret)) // A Secret that was made with echo ends in a newline.
		}
		if strings.EqualFold(header.Name, "Host") {
			sent.Host = value
		} else {
			sent.Header.Add(header.Name, value)
		}
	}
	return sent, nil
}

// requestError leaves out the URL's password and query, which may be secret.
func requestError(sent *http.Request, err error) error {
	if cause := context.Cause(sent.Context()); cause != nil {
		err = cause
	} else if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s %s://%s%s: %w", sent.Method, sent.URL.Scheme, sent.URL.Host, sent.URL.EscapedPath(), err)
}

// judge words its failures as Argo does, since retry expressions match on them.
func judge(template *spec.HTTP, sent *http.Request, response *http.Response, body string) error {
	if template.SuccessCondition == "" {
		if response.StatusCode/100 != 2 {
			return fmt.Errorf("received non-2xx response code: %d", response.StatusCode)
		}
		return nil
	}
	var bodyBytes []byte
	if template.BodyFrom != nil {
		bodyBytes = template.BodyFrom.Bytes
	}
	headers := http.Header{} // As written, so that no secret can reach an error message.
	for _, header := range template.Headers {
		headers.Add(header.Name, header.Value)
	}
	holds, err := expression.EvalBool(template.SuccessCondition, expression.Vars{
		"request":  expression.Vars{"method": sent.Method, "url": template.URL, "body": template.Body, "bodyBytes": bodyBytes, "headers": headers},
		"response": expression.Vars{"statusCode": response.StatusCode, "body": body, "headers": response.Header},
	})
	if err != nil {
		return fmt.Errorf("http.successCondition: %w", err)
	}
	if !holds {
		return fmt.Errorf("successCondition '%s' evaluated false", template.SuccessCondition)
	}
	return nil
}
