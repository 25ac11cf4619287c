package embedded

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// heldLocks tracks the data directories that this process has locked. A POSIX lock does not exclude its own
// process, and Pebble's in-process check compares path strings, so it misses a directory opened through a
// symbolic link.
var heldLocks = struct {
	sync.Mutex
	directories map[*directoryLock]os.FileInfo
}{directories: map[*directoryLock]os.FileInfo{}}

type directoryLock struct{ file io.Closer }

func lockDirectory(fileSystem vfs.FS, dir string) (io.Closer, error) {
	heldLocks.Lock()
	defer heldLocks.Unlock()
	var info os.FileInfo
	var err error
	if vfs.Root(fileSystem) == vfs.Default {
		if info, err = os.Stat(dir); err != nil {
			return nil, err
		}
		for _, other := range heldLocks.directories {
			if os.SameFile(info, other) {
				return nil, fmt.Errorf("%w in this process", ErrLocked)
			}
		}
	}
	lock := &directoryLock{}
	if lock.file, err = fileSystem.Lock(fileSystem.PathJoin(dir, lockFile)); isLockContended(err) {
		return nil, fmt.Errorf("%w in another process", ErrLocked)
	} else if err != nil {
		return nil, err
	}
	if info != nil {
		heldLocks.directories[lock] = info
	}
	return lock, nil
}

func (l *directoryLock) Close() error {
	heldLocks.Lock()
	defer heldLocks.Unlock()
	delete(heldLocks.directories, l)
	return l.file.Close()
}

// isLockContended reports whether err means that the lock is already held, as opposed to a failure to create
// the lock file.
func isLockContended(err error) bool {
	const windowsSharingViolation = syscall.Errno(32)
	if _, cannotCreate := errors.AsType[*fs.PathError](err); cannotCreate {
		return false
	}
	return errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) ||
		runtime.GOOS == "windows" && errors.Is(err, windowsSharingViolation)
}
