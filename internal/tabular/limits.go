package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

const (
	// MaxRowBytes is the maximum size of one row.
	MaxRowBytes = 1 << 20
	// A compressed file may expand to ratioExemptBytes or to maxCompressionRatio times its size, whichever is
	// larger.
	ratioExemptBytes    = 16 << 20
	maxCompressionRatio = 200
)

// SizeLimitError is the error for input that exceeds a size limit.
type SizeLimitError string

func (e SizeLimitError) Error() string { return string(e) }

const (
	errRowTooLong       = SizeLimitError("is longer than 1 MiB; check that the file has line endings, and that every quote is closed")
	errCompressionRatio = SizeLimitError("the file decompresses to more than 200 times its size; decompress it first, or save it as CSV")
)

// NewFileSizeError returns the error for a file larger than limit bytes.
func NewFileSizeError(limit int64) error {
	return SizeLimitError(fmt.Sprintf("the file exceeds the limit of %d MiB; import it in parts", limit>>20))
}

// A limitedReader fails after maxBytes. It returns its first error on every later call, so that a Peek cannot lose
// the error.
type limitedReader struct {
	r                   io.Reader
	bytesRead, maxBytes int64
	// compressed, if set, is the input that r decompresses.
	compressed *limitedReader
	err        error
}

func (l *limitedReader) Read(p []byte) (n int, err error) {
	if l.err != nil {
		return 0, l.err
	}
	n, l.err = l.r.Read(p)
	switch l.bytesRead += int64(n); {
	case l.bytesRead > l.maxBytes:
		l.err = NewFileSizeError(l.maxBytes)
	case l.compressed != nil && l.bytesRead > max(ratioExemptBytes, maxCompressionRatio*l.compressed.bytesRead):
		l.err = errCompressionRatio
	case l.err != nil && !errors.Is(l.err, io.EOF) && (l.compressed == nil || !errors.Is(l.err, l.compressed.err) || errors.Is(l.compressed.err, io.EOF)):
		l.err = fmt.Errorf("the file is truncated or corrupt: %w", l.err)
	}
	return n, l.err
}

// A rowBuffer retains the bytes that a parser has read but not yet consumed, and fails if they exceed MaxRowBytes.
type rowBuffer struct {
	r io.Reader
	// data[consumed:] starts at offset in the stream.
	data     []byte
	consumed int
	offset   int64
	// err is the result of the last Read, for parsers that wrap it.
	err error
}

func (b *rowBuffer) Read(p []byte) (n int, err error) {
	if b.consumed > 0 {
		b.data, b.consumed = b.data[:copy(b.data, b.data[b.consumed:])], 0
	}
	if len(b.data) > MaxRowBytes {
		b.err = errRowTooLong
		return 0, b.err
	}
	n, b.err = b.r.Read(p[:min(len(p), 64<<10)])
	b.data = append(b.data, p[:n]...)
	return n, b.err
}

// consumeTo releases the bytes up to the stream offset and returns them. They are valid until the next Read.
func (b *rowBuffer) consumeTo(offset int64) []byte {
	from := b.consumed
	b.consumed, b.offset = from+int(offset-b.offset), offset
	return b.data[from:b.consumed]
}

// unconsumed returns the bytes from w.offset on. They are valid until the next Read.
func (b *rowBuffer) unconsumed() []byte { return b.data[b.consumed:] }

// addLineNumber prefixes errRowTooLong with line. Other errors concern the whole file, and are returned unchanged.
func addLineNumber(line int, err error) error {
	if errors.Is(err, errRowTooLong) {
		return fmt.Errorf("line %d: %w", line, errRowTooLong)
	}
	return err
}

// CopyWithLimit copies file to w, and fails after limit bytes. It fails early on a line that is too long for any format.
func CopyWithLimit(w io.Writer, file io.Reader, limit int64) error {
	_, err := io.Copy(&lineLimitWriter{w: w}, &limitedReader{r: file, maxBytes: limit})
	return err
}

// A lineLimitWriter fails after a long run of bytes without a line ending or a closing brace. Text rows,
// single-line JSON and compressed data all contain those far more often.
type lineLimitWriter struct {
	w         io.Writer
	runLength int
}

func (l *lineLimitWriter) Write(p []byte) (int, error) {
	if l.runLength += len(p); bytes.ContainsAny(p, "\n\r}") {
		l.runLength = 0
	} else if l.runLength > 4*MaxRowBytes {
		return 0, fmt.Errorf("a line %w", errRowTooLong)
	}
	return l.w.Write(p)
}
