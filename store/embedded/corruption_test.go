package embedded

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/store"
)

const populatedStepCount = 12

// directoryImage maps the relative path of each file in a data directory to its content.
type directoryImage map[string]string

func captureImage(t *testing.T, fileSystem vfs.FS, dir string) directoryImage {
	image := directoryImage{}
	names, err := fileSystem.List(fileSystem.PathJoin(dir, databaseDir))
	require.NoError(t, err)
	for i := range names {
		names[i] = fileSystem.PathJoin(databaseDir, names[i])
	}
	for _, name := range append(names, formatFile) {
		content, err := readFilePrefix(fileSystem, fileSystem.PathJoin(dir, name), 1<<30)
		require.NoError(t, err)
		image[name] = string(content)
	}
	delete(image, fileSystem.PathJoin(databaseDir, "LOCK"))
	return image
}

// toFileSystem returns an in-memory file system with the image in the directory "data".
func (i directoryImage) toFileSystem(t *testing.T) vfs.FS {
	fileSystem := vfs.NewMem()
	require.NoError(t, fileSystem.MkdirAll(fileSystem.PathJoin("data", databaseDir), 0o700))
	for name, content := range i {
		file, err := fileSystem.Create(fileSystem.PathJoin("data", name), vfs.WriteCategoryUnspecified)
		require.NoError(t, err)
		_, err = file.Write([]byte(content))
		require.NoError(t, errors.Join(err, file.Close()))
	}
	return fileSystem
}

// buildPopulatedImages returns images with steps in both SSTables and a log: one after a kill, one from a
// checkpoint, and one after Close.
func buildPopulatedImages(t *testing.T) map[string]directoryImage {
	fileSystem, images := vfs.NewMem(), map[string]directoryImage{}
	s := openStore(t, "data", WithFS(fileSystem))
	createShard(t, s, "a")
	for n := 1; n <= populatedStepCount; n++ {
		if require.NoError(t, commitStep(s, "a", n, 100)); n == 3 || n == 6 {
			require.NoError(t, s.db.Flush())
		}
	}
	s.db.TestOnlyWaitForCleaning()
	images["killed"] = captureImage(t, fileSystem, "data")
	require.NoError(t, s.Checkpoint(func(dir string) error {
		images["checkpoint"] = captureImage(t, fileSystem, dir)
		return nil
	}))
	require.NoError(t, s.Close())
	images["closed"] = captureImage(t, fileSystem, "data")
	return images
}

// requireIntactOrRejected fails the test if image opens with missing steps or, when detectedBeforeWrite is
// set, if a failed Open modifies it. Corruption in an SSTable and a missing format file are detected only
// after the database is opened for writing.
func requireIntactOrRejected(t *testing.T, image directoryImage, detectedBeforeWrite bool) {
	fileSystem := image.toFileSystem(t)
	s, err := Open("data", WithFS(fileSystem))
	if err != nil {
		require.Regexp(t, "restore|upgrade", err.Error(), "the error must state a remedy")
		if detectedBeforeWrite {
			require.Equal(t, image, captureImage(t, fileSystem, "data"), "Open modified the data directory before failing with: %v", err)
		}
		return
	}
	defer func() { require.NoError(t, s.Close()) }()
	// A scan reads every block of rows, but only a lookup reads the filters.
	_, _, err = s.Scan(t.Context(), "a", plainTable, "", 1<<30)
	queries := []store.Query{{Table: plainTable, Key: "steps"}, {Table: rankedTable, Seek: store.SeekEnd}}
	if err = errors.Join(err, s.Read(t.Context(), "a", &store.Request{Version: 1, Queries: queries}, new(store.Reply))); err != nil {
		require.ErrorIs(t, err, store.ErrUnavailable)
		require.ErrorIs(t, err, errCorrupt)
		return
	}
	require.Equal(t, populatedStepCount, verifySteps(t, s, "a"))
}

func TestOpen_DetectsCorruptionOfAnyFile(t *testing.T) {
	for scenario, intactImage := range buildPopulatedImages(t) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, name := range slices.Sorted(maps.Keys(intactImage)) {
			runCase := func(corruption string, corrupt func(directoryImage)) {
				t.Run(fmt.Sprint(scenario, "/", name, "/", corruption), func(t *testing.T) {
					image := maps.Clone(intactImage)
					corrupt(image)
					requireIntactOrRejected(t, image, name != formatFile && !strings.HasSuffix(name, ".sst"))
				})
			}
			runCase("missing", func(image directoryImage) { delete(image, name) })
			for i := 0; i < 4 && intactImage[name] != ""; i++ {
				content, offset := []byte(intactImage[name]), random.IntN(len(intactImage[name]))
				runCase(fmt.Sprint("truncated at ", offset), func(image directoryImage) { image[name] = string(content[:offset]) })
				content[offset] ^= 1 << random.IntN(8)
				runCase(fmt.Sprint("flipped at ", offset), func(image directoryImage) { image[name] = string(content) })
			}
		}
	}
}

func TestOpen_WithoutSyncRecordsRecoversTruncatedLog(t *testing.T) {
	image := buildPopulatedImages(t)["closed"]
	for name, content := range image {
		if strings.HasSuffix(name, ".log") {
			image[name] = content[:len(content)/2]
		}
	}
	fileSystem := image.toFileSystem(t)
	path := fileSystem.PathJoin("data", databaseDir, syncRecordsFile)
	_, err := Open("data", WithFS(fileSystem))
	require.ErrorContains(t, err, "delete "+path)
	require.NoError(t, fileSystem.Remove(path))
	stepCount := verifySteps(t, openStore(t, "data", WithFS(fileSystem)), "a")
	require.GreaterOrEqual(t, stepCount, 6)
	require.Less(t, stepCount, populatedStepCount)
}

func TestOpen_RejectsNewerFormatWithoutModifyingIt(t *testing.T) {
	image := buildPopulatedImages(t)["closed"]
	image[formatFile] = fmt.Sprintf(formatTemplate, formatVersion+1)
	fileSystem := image.toFileSystem(t)
	_, err := Open("data", WithFS(fileSystem))
	require.ErrorContains(t, err, "upgrade Laurel")
	require.Equal(t, image, captureImage(t, fileSystem, "data"))
}
