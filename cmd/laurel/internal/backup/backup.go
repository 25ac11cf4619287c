// Package backup transfers a data directory as a tar stream, and extracts it with owner-only permissions.
package backup

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const directoryMode, fileMode = 0o700, 0o600

// Pack writes the contents of directories to w as one tar archive.
func Pack(w io.Writer, directories ...string) error {
	archive := tar.NewWriter(w)
	for _, directory := range directories {
		files := os.DirFS(directory)
		err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
			if err != nil || name == "." {
				return err
			}
			return packFile(archive, files, name)
		})
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// packFile is used instead of tar.Writer.AddFS, which would preserve group and world permissions.
func packFile(archive *tar.Writer, files fs.FS, name string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: directoryMode, ModTime: info.ModTime()})
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: fileMode, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

// CreateDirectory atomically creates the directory path: populate fills a temporary directory, which is synced and
// then renamed.
func CreateDirectory(path string, populate func(*os.Root) error) error {
	path = filepath.Clean(path)
	parent := filepath.Dir(path)
	if err := os.MkdirAll(parent, directoryMode); err != nil {
		return err
	}
	tempDirectory, err := os.MkdirTemp(parent, filepath.Base(path)+".partial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempDirectory)
	root, err := os.OpenRoot(tempDirectory)
	if err != nil {
		return err
	}
	if err := errors.Join(populate(root), root.Close()); err != nil {
		return err
	}
	err = filepath.WalkDir(tempDirectory, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return syncDirectory(name)
	})
	if err != nil {
		return err
	}
	if err := os.Rename(tempDirectory, path); err != nil {
		return err
	}
	return syncDirectory(parent)
}

// syncDirectory uses Pebble's VFS, which handles the platforms that cannot sync a directory.
func syncDirectory(path string) error {
	directory, err := vfs.Default.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(directory.Sync(), directory.Close())
}

// Unpack extracts into directory the tar archive that download writes.
func Unpack(directory *os.Root, download func(io.Writer) error) error {
	r, w := io.Pipe()
	var downloading sync.WaitGroup
	defer downloading.Wait()
	defer r.Close()
	downloading.Go(func() { w.CloseWithError(download(w)) })
	for archive, empty := tar.NewReader(r), true; ; empty = false {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			// The download can still fail after the end of the archive.
			if _, err = io.Copy(io.Discard, r); err == nil && empty {
				return errors.New("the backup is empty; check the server's URL")
			}
			return err
		case err != nil:
			return err
		case header.Typeflag == tar.TypeDir:
			err = directory.MkdirAll(header.Name, directoryMode)
		case header.Typeflag == tar.TypeReg:
			err = writeFile(directory, header.Name, archive)
		default:
			err = fmt.Errorf("the backup contains %q, which is not a regular file or a directory", header.Name)
		}
		if err != nil {
			return err
		}
	}
}

// AddFile copies the file at path into directory.
func AddFile(directory *os.Root, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return writeFile(directory, filepath.Base(path), file)
}

func writeFile(directory *os.Root, name string, content io.Reader) error {
	file, err := directory.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
