package bucket

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	// partSize is how much of an upload is in memory at a time. S3 allows 10,000 parts.
	partSize = 16 << 20
	// smallStream is how far a stream of unknown size is read in the hope of finding its end.
	smallStream = 1 << 20
)

// partSizeFor grows the parts of an object that would otherwise have too many.
func partSizeFor(size int64) int64 {
	return partSize * (1 + max(size, 0)/(partSize*10_000))
}

// prepare returns content that ends cleanly only if it is whole, and its size if that can be told.
// Content of less than a part is read at once, so that it takes one request and no more memory than it needs.
func prepare(content io.Reader, size int64) (io.Reader, int64, error) {
	content = &strictReader{content: content, size: size}
	if size >= partSize {
		return content, size, nil
	}
	limit := int64(smallStream)
	if size != UnknownSize {
		limit = partSize
	}
	head, err := io.ReadAll(io.LimitReader(content, limit))
	if int64(len(head)) < limit {
		return bytes.NewReader(head), int64(len(head)), err
	}
	return io.MultiReader(bytes.NewReader(head), content), size, err
}

// strictReader exists because the SDKs take io.ErrUnexpectedEOF for the end of the last part,
// and would store an object that was cut short.
type strictReader struct {
	content    io.Reader
	size, read int64
}

func (r *strictReader) Read(p []byte) (int, error) {
	n, err := r.content.Read(p)
	r.read += int64(n)
	ended := err == io.EOF
	switch {
	case r.size != UnknownSize && (r.read > r.size || ended && r.read < r.size):
		return 0, fmt.Errorf("the content is not of the %d bytes that were announced", r.size)
	case !ended && (errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)):
		return 0, fmt.Errorf("the content was cut short after %d bytes", r.read)
	}
	return n, err
}
