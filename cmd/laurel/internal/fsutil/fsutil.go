// Package fsutil has the file system checks that several commands share.
package fsutil

import (
	"errors"
	"io/fs"
	"os"
)

// Exists reports whether path exists. A path that cannot be examined, for lack of permission for example,
// counts as existing.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// IsSameFile reports whether both paths exist and refer to the same file or directory.
func IsSameFile(firstPath, secondPath string) bool {
	first, firstErr := os.Stat(firstPath)
	second, secondErr := os.Stat(secondPath)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
