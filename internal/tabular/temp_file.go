package tabular

import (
	"errors"
	"os"
)

// TempFile is a temporary file with mode 0600 that is removed when it is closed.
type TempFile struct {
	*os.File
	unlinked bool
}

// NewTempFile creates a TempFile. Where the operating system allows, it unlinks the file immediately, so that a
// killed process leaves nothing behind.
func NewTempFile() (*TempFile, error) {
	file, err := os.CreateTemp("", "laurel-*")
	if err != nil {
		return nil, err
	}
	return &TempFile{file, os.Remove(file.Name()) == nil}, nil
}

// Close closes and removes the file.
func (f *TempFile) Close() error {
	err := f.File.Close()
	if !f.unlinked {
		err = errors.Join(err, os.Remove(f.Name()))
	}
	return err
}
