package timeline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// BucketScheme starts the name of a store in S3.
const BucketScheme = "s3://"

const bucketTimeout = 30 * time.Second

// bucket is a shelf in an S3-compatible store. Its own lifecycle rules bound it.
type bucket struct {
	client       *minio.Client
	name, prefix string
}

// OpenBucket returns a store at s3://BUCKET/PREFIX, with the credentials in AWS_ACCESS_KEY_ID and
// AWS_SECRET_ACCESS_KEY. It asks the server nothing.
func OpenBucket(location, endpoint string) (*Store, error) {
	server, err := url.Parse(endpoint)
	if err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Host == "" || server.User != nil || strings.Trim(server.Path, "/") != "" {
		return nil, fmt.Errorf("a store in S3 needs --s3-endpoint, as https://HOST or http://HOST:PORT with no path or password")
	}
	b := &bucket{}
	if b.name, b.prefix, _ = strings.Cut(strings.TrimPrefix(location, BucketScheme), "/"); b.name == "" {
		return nil, fmt.Errorf("%q names no bucket; give s3://BUCKET or s3://BUCKET/PREFIX", location)
	}
	keys, err := credentials.NewEnvAWS().GetWithContext(nil)
	if err != nil {
		return nil, err
	}
	// A Secret that was made from a file ends in a newline.
	trim := strings.TrimSpace
	b.client, err = minio.New(server.Host, &minio.Options{
		Creds:  credentials.NewStatic(trim(keys.AccessKeyID), trim(keys.SecretAccessKey), trim(keys.SessionToken), keys.SignerType),
		Secure: server.Scheme == "https", Region: trim(cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))), MaxRetries: 3,
	})
	return &Store{shelf: b}, err
}

func (b *bucket) read(name string) (data []byte, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), bucketTimeout)
	defer cancel()
	object, err := b.client.GetObject(ctx, b.name, path.Join(b.prefix, name), minio.GetObjectOptions{})
	if err == nil {
		defer func() { _ = object.Close() }()
		data, err = io.ReadAll(object)
	}
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, fs.ErrNotExist
	}
	return data, b.explain(err)
}

func (b *bucket) write(name string, data []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), bucketTimeout)
	defer cancel()
	_, err := b.client.PutObject(ctx, b.name, path.Join(b.prefix, name), bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{ContentType: "text/plain; charset=utf-8"})
	return b.explain(err)
}

// extend never can, since S3 only replaces objects.
func (*bucket) extend(string, []byte, int64) (bool, error) { return false, nil }

func (b *bucket) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the bucket %s at %s: %w", b.name, b.client.EndpointURL(), err)
}
