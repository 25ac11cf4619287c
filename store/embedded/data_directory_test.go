package embedded

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

// createPopulatedDirectory returns a closed data directory with one step in shard "a".
func createPopulatedDirectory(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "new", "data")
	s := openStore(t, dir)
	createShard(t, s, "a")
	require.NoError(t, commitStep(s, "a", 1, 0))
	require.NoError(t, s.Close())
	require.NoError(t, openStore(t, dir).Close()) // reopening flushes the step from the log to an SSTable
	return dir
}

func globFiles(t *testing.T, dir, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	return paths
}

func TestDataDirectory_IsPrivateAndKeepsUnrelatedFiles(t *testing.T) {
	dir := createPopulatedDirectory(t)
	for _, path := range []string{dir, filepath.Join(dir, databaseDir)} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		if runtime.GOOS != "windows" {
			require.Equal(t, os.FileMode(0o700), info.Mode().Perm(), path)
		}
	}
	// In its own directory, Pebble would treat a file with this name as an obsolete log.
	unrelatedFile := filepath.Join(dir, "000001.log")
	require.NoError(t, os.WriteFile(unrelatedFile, []byte("not ours"), 0o600))
	require.Equal(t, 1, verifySteps(t, openStore(t, dir+string(filepath.Separator)), "a"))
	require.FileExists(t, unrelatedFile)
}

func TestOpen_RejectsCorruptDataDirectory(t *testing.T) {
	overwriteWith := func(content string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(content), 0o600) }
	}
	truncateToHalf := func(path string) error {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		return os.Truncate(path, info.Size()/2)
	}
	for _, testCase := range []struct {
		name, files     string
		corrupt         func(path string) error
		expectedMessage string
	}{
		{"empty format file", formatFile, overwriteWith(""), "laurel.format is corrupt"},
		{"no format file", formatFile, os.Remove, "contains data but no laurel.format"},
		{"no database", databaseDir, os.RemoveAll, "restore the data directory"},
		{"no database and no format file", databaseDir, func(path string) error {
			return errors.Join(os.RemoveAll(path), os.Remove(filepath.Join(filepath.Dir(path), formatFile)))
		}, "pebble/ is missing; restore the data directory"},
		{"empty database", "pebble/*", os.Remove, "restore the data directory"},
		{"no log", "pebble/*.log", os.Remove, "restore the data directory"},
		{"no tables", "pebble/*.sst", os.Remove, "restore the data directory"},
		{"truncated tables", "pebble/*.sst", truncateToHalf, "restore the data directory"},
		{"no markers", "pebble/marker.*", os.Remove, "restore the data directory"},
		{"no manifest", "pebble/MANIFEST-*", os.Remove, "restore the data directory"},
		{"truncated manifest", "pebble/MANIFEST-*", truncateToHalf, "restore the data directory"},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			dir := createPopulatedDirectory(t)
			for _, path := range globFiles(t, dir, testCase.files) {
				require.NoError(t, testCase.corrupt(path))
			}
			tables := globFiles(t, dir, "pebble/*.sst")
			for range 2 { // the first failure must not leave the directory locked, or make it look new
				_, err := Open(dir)
				require.ErrorContains(t, err, testCase.expectedMessage)
			}
			require.Subset(t, globFiles(t, dir, "pebble/*.sst"), tables, "Open deleted SSTables")
		})
	}
}

func TestOpen_RejectsLockedDataDirectory(t *testing.T) {
	const directoryEnvVar = "LAUREL_TEST_LOCKED_DIRECTORY"
	if dir := os.Getenv(directoryEnvVar); dir != "" {
		_, err := Open(dir)
		require.ErrorIs(t, err, ErrLocked)
		return
	}
	dir := createPopulatedDirectory(t)
	s := openStore(t, dir)
	names := []string{dir, dir + "/../data"}
	if runtime.GOOS != "windows" { // on Windows, creating a symbolic link requires a privilege
		names = append(names, dir+"-link")
		require.NoError(t, os.Symlink(dir, dir+"-link"))
	}
	for _, name := range names {
		_, err := Open(name)
		require.ErrorIs(t, err, ErrLocked)
	}

	// The failed calls above must not have released the lock.
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestOpen_RejectsLockedDataDirectory$")
	child.Env = append(os.Environ(), directoryEnvVar+"="+dir)
	output, err := child.CombinedOutput()
	require.NoError(t, err, "child process output:\n%s", output)
	require.NoError(t, s.Close())
	openStore(t, dir)

	_, err = Open("data", WithFS(openInMemory(t).fs))
	require.ErrorIs(t, err, ErrLocked)
	_, err = Open(filepath.Join(dir, formatFile))
	require.Error(t, err, "the path is a file")
	require.NotErrorIs(t, err, ErrLocked)
}
