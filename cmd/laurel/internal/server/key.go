package server

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// NewKey returns a cryptographically random key.
func NewKey() string { return "laurel_" + rand.Text() }

// LoadOrCreateKey returns the key stored at path. If the file does not exist, it first creates it with a new key.
func LoadOrCreateKey(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		// Unlike a rename, a link fails if path exists, so servers that start concurrently agree on one key.
		if err := writePrivateFile(path, []byte(NewKey()+"\n"), os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		content, err = os.ReadFile(path)
	}
	if err == nil {
		err = restrictPermissions(path)
	}
	if err != nil {
		return "", err
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF"))
	if key == "" {
		return "", fmt.Errorf("%s is empty; delete it to generate a new key", path)
	}
	return key, nil
}

// restrictPermissions resets the mode of path to 0600 if the group or others have access, as they may after a copy
// or an edit.
func restrictPermissions(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.Mode().Perm()&0o077 == 0 {
		return err
	}
	return os.Chmod(path, 0o600)
}

// writePrivateFile atomically creates path with mode 0600. install, which is os.Rename or os.Link, gives the
// synced temporary file its final name.
func writePrivateFile(path string, content []byte, install func(from, to string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return install(file.Name(), path)
}
