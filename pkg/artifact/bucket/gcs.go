package bucket

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

const gcsScope = "https://www.googleapis.com/auth/devstorage.read_write"

// gcsBucket makes four calls of the JSON API itself. Google's client for them would be larger than
// all the other drivers together.
type gcsBucket struct {
	client   *http.Client
	endpoint string
	name     string
}

func openGCS(location *spec.GCSArtifact, secrets Secrets) (Bucket, error) {
	if location.Bucket == "" {
		return nil, errors.New("a gcs location needs a bucket")
	}
	key, err := secrets.Text(location.ServiceAccountKeySecret)
	if err != nil {
		return nil, err
	}
	b := &gcsBucket{client: &http.Client{Transport: Transport()}, endpoint: "https://storage.googleapis.com", name: location.Bucket}
	emulator := os.Getenv("STORAGE_EMULATOR_HOST") // As in Google's clients.
	if emulator != "" {
		if b.endpoint = strings.TrimSuffix(emulator, "/"); !strings.Contains(emulator, "://") {
			b.endpoint = "http://" + b.endpoint
		}
		if key[0] == "" {
			return b, nil
		}
	}
	tokens, err := gcsTokens(context.WithValue(context.Background(), oauth2.HTTPClient, b.client), key[0])
	if err != nil {
		return nil, fmt.Errorf("gcs credentials: %w", err)
	}
	b.client = &http.Client{Transport: &oauth2.Transport{Source: tokens, Base: b.client.Transport}}
	return b, nil
}

func gcsTokens(ctx context.Context, key string) (oauth2.TokenSource, error) {
	if key == "" {
		return google.DefaultTokenSource(ctx, gcsScope)
	}
	account, err := google.JWTConfigFromJSON([]byte(key), gcsScope)
	if err != nil {
		return nil, err
	}
	return account.TokenSource(ctx), nil
}

func (b *gcsBucket) objects() string {
	return "/storage/v1/b/" + url.PathEscape(b.name) + "/o"
}

func (b *gcsBucket) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	content, err := b.call(ctx, http.MethodGet, b.objects()+"/"+url.PathEscape(key)+"?alt=media", nil, 0)
	return content, b.wrap("get", key, err)
}

func (b *gcsBucket) Put(ctx context.Context, key string, content io.Reader, size int64) error {
	content, size, err := prepare(content, size)
	if err == nil {
		query := url.Values{"uploadType": {"media"}, "name": {key}}
		err = discard(b.call(ctx, http.MethodPost, "/upload"+b.objects()+"?"+query.Encode(), content, size))
	}
	return b.wrap("put", key, err)
}

func (b *gcsBucket) Delete(ctx context.Context, key string) error {
	err := discard(b.call(ctx, http.MethodDelete, b.objects()+"/"+url.PathEscape(key), nil, 0))
	return b.wrap("delete", key, ignoreNotFound(err))
}

type gcsPage struct {
	NextPageToken string `json:"nextPageToken"`
	Items         []struct {
		Name    string    `json:"name"`
		Size    int64     `json:"size,string"`
		Updated time.Time `json:"updated"`
	} `json:"items"`
}

func (b *gcsBucket) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for query := (url.Values{"prefix": {prefix}}); ; {
			page, err := b.page(ctx, query)
			if err != nil {
				yield(Object{}, b.wrap("list", prefix, err))
				return
			}
			for _, item := range page.Items {
				if !yield(Object{Key: item.Name, Size: item.Size, Modified: item.Updated}, nil) {
					return
				}
			}
			if page.NextPageToken == "" {
				return
			}
			query.Set("pageToken", page.NextPageToken)
		}
	}
}

func (b *gcsBucket) page(ctx context.Context, query url.Values) (page gcsPage, err error) {
	body, err := b.call(ctx, http.MethodGet, b.objects()+"?"+query.Encode(), nil, 0)
	if status, ok := errors.AsType[*StatusError](err); ok {
		status.NotFound = false // Only the bucket can be missing.
	}
	if err != nil {
		return page, err
	}
	defer body.Close()
	err = json.NewDecoder(body).Decode(&page)
	return page, err
}

func (b *gcsBucket) call(ctx context.Context, method, path string, content io.Reader, size int64) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, b.endpoint+path, content)
	if err != nil {
		return nil, err
	}
	if request.ContentLength = size; content != nil {
		request.Header.Set("Content-Type", "application/octet-stream")
	}
	response, err := b.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var answer struct{ Error struct{ Message string } }
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&answer) // Downloads fail in plain text.
	reason := cmp.Or(answer.Error.Message, http.StatusText(response.StatusCode))
	return nil, &StatusError{Status: response.StatusCode, Reason: reason, NotFound: response.StatusCode == http.StatusNotFound && content == nil}
}

func (b *gcsBucket) wrap(verb, key string, err error) error {
	return wrap(verb, "gs://"+b.name, key, err)
}

func discard(body io.ReadCloser, err error) error {
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, body)
	return errors.Join(err, body.Close())
}
