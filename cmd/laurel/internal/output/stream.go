package output

import (
	"errors"
	"io"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/term"

	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

// Stream is standard output. It records its first write error, so that a closed output pipe can be told from
// a broken connection to the store.
type Stream struct {
	destination io.Writer
	err         error
}

func (s *Stream) Write(p []byte) (n int, err error) {
	if s.err == nil {
		n, s.err = s.destination.Write(p)
	}
	return n, s.err
}

// IsTerminal reports whether the stream is a terminal.
func (s *Stream) IsTerminal() bool { return IsTerminal(s.destination) }

// NewTextWriter returns a writer that passes text unchanged to a file or a pipe, and escapes it on a terminal.
// The caller must close it.
func (s *Stream) NewTextWriter() io.WriteCloser { return table.NewEscapingWriter(s, s.IsTerminal()) }

// IsClosedPipeError reports whether err comes from writing to this stream after its reader closed the pipe.
func (s *Stream) IsClosedPipeError(err error) bool {
	const windowsBrokenPipe, windowsNoData = syscall.Errno(109), syscall.Errno(232)
	isClosed := errors.Is(s.err, syscall.EPIPE) ||
		runtime.GOOS == "windows" && (errors.Is(s.err, windowsBrokenPipe) || errors.Is(s.err, windowsNoData))
	return isClosed && errors.Is(err, s.err)
}

// IsTerminal reports whether stream is a file that is attached to a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
