package bucket

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7"

	"github.com/landfall-workflows/landfall/pkg/spec"
)

type s3Bucket struct {
	client     *minio.Client
	location   *spec.S3Artifact
	encryption s3Encryption
	exists     atomic.Bool
}

var addressingStyles = map[string]minio.BucketLookupType{
	"": minio.BucketLookupAuto, "path": minio.BucketLookupPath, "virtual-hosted": minio.BucketLookupDNS,
}

func openS3(location *spec.S3Artifact, secrets Secrets) (Bucket, error) {
	options := minio.Options{Region: location.Region, Secure: location.Insecure == nil || !*location.Insecure, MaxRetries: 3}
	var known bool
	switch options.BucketLookup, known = addressingStyles[location.AddressingStyle]; {
	case !known:
		return nil, fmt.Errorf("s3.addressingStyle is %q: use path or virtual-hosted", location.AddressingStyle)
	case location.Endpoint == "" || location.Bucket == "":
		return nil, errors.New("an s3 location needs an endpoint and a bucket")
	case strings.Contains(location.Endpoint, "/"):
		return nil, fmt.Errorf("s3.endpoint is %q: give only a host and port, and set `insecure: true` for plain HTTP", location.Endpoint)
	}
	ca, err := secrets.Text(location.CASecret)
	if err != nil {
		return nil, err
	}
	transport := Transport()
	if ca[0] != "" {
		transport.TLSClientConfig.RootCAs = x509.NewCertPool()
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(ca[0])) {
			return nil, errors.New("s3.caSecret holds no PEM certificate")
		}
	}
	options.Transport = transport
	if options.Creds, err = s3Credentials(location, secrets); err != nil {
		return nil, err
	}
	b := &s3Bucket{location: location}
	if b.encryption, err = newS3Encryption(location, secrets, options.Secure); err != nil {
		return nil, err
	}
	if b.client, err = minio.New(location.Endpoint, &options); err != nil {
		return nil, fmt.Errorf("s3.endpoint: %w", err)
	}
	return b, nil
}

func (b *s3Bucket) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	options := minio.GetObjectOptions{ServerSideEncryption: b.encryption.of(key)}
	content, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.location.Bucket, key, options)
	if err == nil && info.Size == 0 && info.ETag == "" {
		// Servers that have real folders, such as SeaweedFS, serve them like this.
		content.Close()
		content, err = nil, errFolder
	}
	return content, b.wrap("get", key, err)
}

func (b *s3Bucket) Put(ctx context.Context, key string, content io.Reader, size int64) error {
	if err := b.create(ctx); err != nil {
		return b.wrap("create", "", err)
	}
	content, size, err := prepare(content, size)
	if err == nil {
		_, err = b.client.PutObject(ctx, b.location.Bucket, key, content, size, minio.PutObjectOptions{
			PartSize: uint64(partSizeFor(size)), SendContentMd5: true, ServerSideEncryption: b.encryption.of(key),
		})
	}
	return b.wrap("put", key, err)
}

// create makes the bucket if the location asks for that. It checks first, which needs fewer permissions.
func (b *s3Bucket) create(ctx context.Context) error {
	wanted := b.location.CreateBucketIfNotPresent
	if wanted == nil || b.exists.Load() {
		return nil
	}
	exists, err := b.client.BucketExists(ctx, b.location.Bucket)
	if !exists {
		err = b.client.MakeBucket(ctx, b.location.Bucket, minio.MakeBucketOptions{Region: b.location.Region, ObjectLocking: wanted.ObjectLocking})
	}
	if code := minio.ToErrorResponse(err).Code; code == minio.BucketAlreadyExists || code == minio.BucketAlreadyOwnedByYou {
		err = nil
	}
	b.exists.Store(err == nil)
	return err
}

func (b *s3Bucket) Delete(ctx context.Context, key string) error {
	return b.wrap("delete", key, ignoreNotFound(s3Error(b.client.RemoveObject(ctx, b.location.Bucket, key, minio.RemoveObjectOptions{}))))
}

func (b *s3Bucket) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for info := range b.client.ListObjectsIter(ctx, b.location.Bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
			if !yield(Object{Key: info.Key, Size: info.Size, Modified: info.LastModified}, b.wrap("list", prefix, info.Err)) || info.Err != nil {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(Object{}, err) // The SDK ends a cancelled listing as if it were complete.
		}
	}
}

func (b *s3Bucket) wrap(verb, key string, err error) error {
	return wrap(verb, "s3://"+b.location.Bucket, key, s3Error(err))
}

func s3Error(err error) error {
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok && response.StatusCode != 0 {
		return &StatusError{Status: response.StatusCode, Reason: cmp.Or(response.Message, response.Code), NotFound: response.Code == minio.NoSuchKey}
	}
	return err
}
