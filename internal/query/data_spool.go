package query

import (
	"bytes"
	"encoding/binary"
	"os"

	"github.com/laurel/laurel/laureltype"
)

// maxSpoolBufferBytes is the amount of data past which a dataSpool uses a temporary file.
const maxSpoolBufferBytes = 4 << 20

// dataSpool stores the data of entries, and returns a short reference for each. The zero value is empty.
type dataSpool struct {
	// file has the first fileBytes bytes, and buffer the rest.
	file      *os.File
	fileBytes uint64
	buffer    []byte
	// pathToRemove is set on systems that cannot remove an open file.
	pathToRemove string
}

// appendReference stores data and appends its reference to dst. Empty data has an empty reference.
func (s *dataSpool) appendReference(dst, data []byte) []byte {
	if len(data) == 0 {
		return dst
	}
	dst = binary.AppendUvarint(dst, s.fileBytes+uint64(len(s.buffer)))
	s.buffer = append(s.buffer, data...)
	return binary.AppendUvarint(dst, uint64(len(data)))
}

func (s *dataSpool) flushIfFull() (err error) {
	if len(s.buffer) < maxSpoolBufferBytes {
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "laurel-sort"); err != nil {
			return wrapSpoolError(err)
		}
		// Removing the file now means that not even a crash leaves a copy of the data.
		if os.Remove(s.file.Name()) != nil {
			s.pathToRemove = s.file.Name()
		}
	}
	_, err = s.file.Write(s.buffer)
	s.fileBytes, s.buffer = s.fileBytes+uint64(len(s.buffer)), s.buffer[:0]
	return wrapSpoolError(err)
}

// readData returns a copy of the data that reference identifies.
func (s *dataSpool) readData(reference []byte) ([]byte, error) {
	if len(reference) == 0 {
		return nil, nil
	}
	offset, offsetLen := binary.Uvarint(reference)
	size, _ := binary.Uvarint(reference[offsetLen:])
	if offset >= s.fileBytes {
		return bytes.Clone(s.buffer[offset-s.fileBytes:][:size]), nil
	}
	data := make([]byte, size)
	_, err := s.file.ReadAt(data, int64(offset))
	return data, wrapSpoolError(err)
}

// reset discards all data and closes the file.
func (s *dataSpool) reset() {
	if s.file != nil {
		_ = s.file.Close()
	}
	if s.pathToRemove != "" {
		_ = os.Remove(s.pathToRemove)
	}
	*s = dataSpool{}
}

func wrapSpoolError(err error) error {
	if err == nil {
		return nil
	}
	return laureltype.ErrUnavailable.Errorf("sorting a ranking needs a temporary file for its data (%v); set TMPDIR to a writable directory with free space", err)
}
