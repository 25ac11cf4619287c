package table

import (
	"bytes"
	"io"
)

// NewEscapingWriter returns a writer that, if isTerminal is set, applies Escape to each line but preserves tabs.
// Otherwise it passes the bytes through. Close flushes an unterminated last line.
func NewEscapingWriter(w io.Writer, isTerminal bool) io.WriteCloser {
	return &escapingWriter{destination: w, isTerminal: isTerminal}
}

type escapingWriter struct {
	destination io.Writer
	isTerminal  bool
	// partialLine buffers an unterminated line, which may end in the middle of a UTF-8 sequence.
	partialLine []byte
}

func (w *escapingWriter) Write(p []byte) (int, error) {
	if !w.isTerminal {
		return w.destination.Write(p)
	}
	end := bytes.LastIndexByte(p, '\n') + 1
	if w.partialLine = append(w.partialLine, p[:end]...); end > 0 {
		if err := w.Close(); err != nil {
			return 0, err
		}
	}
	w.partialLine = append(w.partialLine, p[end:]...)
	return len(p), nil
}

func (w *escapingWriter) Close() error {
	if len(w.partialLine) == 0 {
		return nil
	}
	cells := bytes.Split(bytes.ReplaceAll(w.partialLine, []byte("\r\n"), []byte("\n")), []byte("\t"))
	for i, cell := range cells {
		cells[i] = []byte(EscapeLines(string(cell)))
	}
	w.partialLine = w.partialLine[:0]
	_, err := w.destination.Write(bytes.Join(cells, []byte("\t")))
	return err
}
