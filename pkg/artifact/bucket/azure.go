package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/bloberror"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

type azureBucket struct {
	client *container.Client
	name   string
}

func openAzure(location *spec.AzureArtifact, secrets Secrets) (Bucket, error) {
	endpoint, err := url.Parse(location.Endpoint)
	if err != nil || endpoint.Host == "" || location.Container == "" {
		return nil, errors.New("an azure location needs a container, and an endpoint such as https://ACCOUNT.blob.core.windows.net")
	}
	client, err := azureClient(location, endpoint, secrets)
	if err != nil {
		return nil, fmt.Errorf("azure credentials: %w", err)
	}
	return &azureBucket{client: client, name: "azure://" + location.Container}, nil
}

func azureClient(location *spec.AzureArtifact, endpoint *url.URL, secrets Secrets) (*container.Client, error) {
	address := endpoint.JoinPath(location.Container).String()
	options := &container.ClientOptions{}
	options.Transport = &http.Client{Transport: Transport()}
	options.Retry.MaxRetries = 2
	if location.UseSDKCreds {
		identity, err := azidentity.NewDefaultAzureCredential(nil)
		if err != nil {
			return nil, err
		}
		return container.NewClient(address, identity, options)
	}
	values, err := secrets.Text(location.AccountKeySecret)
	if err != nil {
		return nil, err
	}
	key := strings.TrimSpace(values[0])
	switch {
	case key == "":
		return nil, errors.New("set accountKeySecret or useSDKCreds")
	case strings.Contains(key, "&"): // A shared access signature, since no base64 has this character.
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(key, "?"), options)
	}
	shared, err := container.NewSharedKeyCredential(azureAccount(endpoint), key)
	if err != nil {
		return nil, err
	}
	return container.NewClientWithSharedKeyCredential(address, shared, options)
}

// azureAccount is the first label of the host, unless that is an emulator's, which has it in the path.
func azureAccount(endpoint *url.URL) string {
	account, _, dotted := strings.Cut(endpoint.Hostname(), ".")
	if !dotted || net.ParseIP(endpoint.Hostname()) != nil {
		account, _, _ = strings.Cut(strings.TrimPrefix(endpoint.Path, "/"), "/")
	}
	return account
}

func (b *azureBucket) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	response, err := b.client.NewBlobClient(key).DownloadStream(ctx, nil)
	if err == nil && isAzureFolder(response.Metadata) {
		response.Body.Close()
		err = errFolder
	}
	if err != nil {
		return nil, wrap("get", b.name, key, azureError(err))
	}
	return response.NewRetryReader(ctx, nil), nil
}

func (b *azureBucket) Put(ctx context.Context, key string, content io.Reader, size int64) error {
	content, size, err := prepare(content, size)
	if err == nil {
		options := &blockblob.UploadStreamOptions{BlockSize: partSizeFor(size)}
		if size != UnknownSize {
			options.BlockSize = min(options.BlockSize, size+1) // The SDK allocates a whole block.
		}
		_, err = b.client.NewBlockBlobClient(key).UploadStream(ctx, content, options)
	}
	return wrap("put", b.name, key, azureError(err))
}

func (b *azureBucket) Delete(ctx context.Context, key string) error {
	_, err := b.client.NewBlobClient(key).Delete(ctx, nil)
	if bloberror.HasCode(err, "DirectoryIsNotEmpty") {
		return nil // A folder is not an object.
	}
	return wrap("delete", b.name, key, ignoreNotFound(azureError(err)))
}

func (b *azureBucket) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		pages := b.client.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &prefix, Include: container.ListBlobsInclude{Metadata: true}})
		for pages.More() {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(Object{}, wrap("list", b.name, prefix, azureError(err)))
				return
			}
			for _, item := range page.Segment.BlobItems {
				object := Object{Key: *item.Name, Size: *item.Properties.ContentLength, Modified: *item.Properties.LastModified}
				if !isAzureFolder(item.Metadata) && !yield(object, nil) {
					return
				}
			}
		}
	}
}

// isAzureFolder knows the empty blobs that stand for folders in an account with a hierarchical namespace.
func isAzureFolder(metadata map[string]*string) bool {
	for name := range metadata {
		if strings.EqualFold(name, "hdi_isfolder") {
			return true
		}
	}
	return false
}

// azureError also drops the request's URL, which may hold a signature.
func azureError(err error) error {
	if response, ok := errors.AsType[*azcore.ResponseError](err); ok {
		reason := cmp.Or(response.ErrorCode, http.StatusText(response.StatusCode))
		return &StatusError{Status: response.StatusCode, Reason: reason, NotFound: bloberror.HasCode(err, bloberror.BlobNotFound)}
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}
