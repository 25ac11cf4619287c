package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/internal/tabular"
	"github.com/laurel/laurel/transfer"
)

// inputFile is a file that can be read more than once.
type inputFile interface {
	io.ReadSeekCloser
	Stat() (os.FileInfo, error)
}

// openInput opens path, or standard input if path is "-". It spools a pipe to a temporary file before the store is
// opened, because the pipe's writer may be an export that needs the lock on the same data directory.
func (a *app) openInput(ctx context.Context, path string) (inputFile, error) {
	in := a.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		info, err := file.Stat()
		if err == nil && info.Mode().IsRegular() {
			return file, nil
		}
		defer file.Close()
		if err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s is a directory; import one file at a time", path)
		}
		in = file
	}
	return spoolToTempFile(func(w io.Writer) error {
		// A read from a pipe cannot be canceled, so the goroutine is abandoned when ctx is done.
		copied := make(chan error, 1)
		go func() { copied <- tabular.CopyWithLimit(w, in, transfer.DefaultMaxBytes) }()
		select {
		case err := <-copied:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// spoolToTempFile returns a temporary file with the output of write, positioned at its start.
func spoolToTempFile(write func(io.Writer) error) (inputFile, error) {
	file, err := tabular.NewTempFile()
	if err != nil {
		return nil, err
	}
	if err = write(file); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		_ = file.Close() // err is the root cause
		return nil, err
	}
	return file, nil
}

// replaceFileAtomically replaces the content of path with the output of write. On error, path is unchanged.
func replaceFileAtomically(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := os.FileMode(0o666)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return flags.UsageErrorf("--output %s is not a regular file; specify a file name, or redirect standard output", path)
	} else if err == nil {
		mode = info.Mode().Perm()
	}
	tempPath := path + "." + rand.Text()[:8] + ".partial"
	file, err := os.OpenFile(tempPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(tempPath)
	out := bufio.NewWriter(file)
	if err = write(out); err == nil {
		err = cmp.Or(out.Flush(), file.Sync())
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(tempPath, path)
}
