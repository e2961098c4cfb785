package toolbox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/landfall-workflows/landfall/executor/toolbox/internal/transfer"
	"github.com/landfall-workflows/landfall/pkg/artifact/bucket"
	"github.com/landfall-workflows/landfall/pkg/language/expression"
	"github.com/landfall-workflows/landfall/pkg/spec"
)

// maxBody is the most that a step's result may hold.
const maxBody = 4 << 20

// runHTTP carries out an http template, once. The response's body is the result, even of a failure.
func runHTTP(ctx context.Context, template *spec.HTTP, secrets bucket.Secrets) (*string, error) {
	if timeout := template.Timeout(); timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, timedOut(template))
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
		return nil, transfer.RequestError(sent, cmp.Or(context.Cause(ctx), err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return nil, transfer.RequestError(sent, cmp.Or(context.Cause(ctx), err))
	}
	if len(body) > maxBody {
		return nil, fmt.Errorf("the response is larger than the limit of %d MiB: fetch it as an http artifact", maxBody>>20)
	}
	return new(string(body)), checkResponse(template, sent, response, string(body))
}

func timedOut(template *spec.HTTP) error {
	return fmt.Errorf("no whole response within timeoutSeconds (%v)", template.Timeout())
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

// checkResponse phrases its failures as Argo does, since retry expressions match on them.
func checkResponse(template *spec.HTTP, sent *http.Request, response *http.Response, body string) error {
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
