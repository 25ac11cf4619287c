//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel/internal/testutil/clocktest"
)

const modulePath = "github.com/laurel/laurel"

func checkImportAndTop(t *testing.T, sh shell) {
	t.Helper()
	writeFile(t, filepath.Join(sh.dir, "scores.csv"), "member,score\nbo,95\nada,120\nkit,95\n")
	actual := sh.runCommand(t, "laurel import file scores.csv >&2; laurel top file --format csv")
	require.Regexp(t, `(?s)1,ada,120.*2,bo,95.*3,kit,95`, actual)
}

func TestReleaseArchive_InstallsAndRuns(t *testing.T) {
	sh := newLaurelShell(t, installRelease(t))
	checkImportAndTop(t, sh)
	require.Regexp(t, "^laurel "+regexp.QuoteMeta(releaseVersion)+" ", sh.runCommand(t, "laurel version"))
	sh.runCommand(t, "laurel completion bash | bash -n")
	require.Regexp(t, "^file\n", sh.runCommand(t, "laurel __complete top f"), "board name completion")
	require.Equal(t, readFile(repoRoot, "deploy", "nginx.conf"), readFile(installRelease(t), "deploy", "nginx.conf"))
}

// extractCodeBlocks returns the fenced code blocks of markdown in language, and requires at least one.
func extractCodeBlocks(t *testing.T, markdown, language string) (found []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(markdown, -1) {
		found = append(found, match[1])
	}
	require.NotEmpty(t, found, "the README has no %s block", language)
	return found
}

// TestReadme_WorksInFreshClone clones HEAD, so it does not see uncommitted changes.
func TestReadme_WorksInFreshClone(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(filepath.Join(repoRoot, ".git")); err != nil {
		t.Skip("this is not a git checkout")
	}
	require.NoError(t, trackSourceFiles())
	binDir := t.TempDir()
	cloneShell := newLaurelShell(t, binDir, "GOBIN="+binDir, "ROOT="+repoRoot)
	cloneShell.runCommand(t, `git clone --quiet --depth 1 "file://$ROOT" .; go install ./cmd/laurel`)
	readme := readFile(cloneShell.dir, "README.md")
	checkImportAndTop(t, newLaurelShell(t, binDir))

	t.Run("commands", func(t *testing.T) {
		clocktest.SkipNearReset(t, 2*time.Minute)
		tempShell := newLaurelShell(t, binDir)
		for line := range strings.Lines(strings.ReplaceAll(strings.Join(extractCodeBlocks(t, readme, "sh"), ""), "\\\n", "")) {
			sh := tempShell
			if line, _, _ = strings.Cut(line, " #"); strings.HasPrefix(line, "go ") {
				sh = cloneShell
			}
			sh.env = append(sh.env, "TMPDIR="+t.TempDir())
			if serverCommand := regexp.MustCompile(`laurel (demo|serve)\b`).FindStringSubmatch(line); serverCommand != nil {
				server := sh.startProcess(t, line)
				if address := server.waitForAddress(t); serverCommand[1] == "serve" {
					checkTranscript(t, sh, address, extractCodeBlocks(t, readme, "console")[0])
				} else {
					sh.runCommand(t, requireProgram(t, "curl")+" --fail "+address+"/readyz")
				}
				server.stopWithSignal(t, syscall.SIGINT)
			} else if !strings.HasPrefix(line, "scripts/test") {
				sh.runCommand(t, line)
			}
		}
	})

	t.Run("Go", func(t *testing.T) {
		program := extractCodeBlocks(t, readme, "go")[0]
		_, output, _ := strings.Cut(program, "// Output:\n")
		sh := shell{t.TempDir(), []string{"CLONE=" + cloneShell.dir}}
		writeFile(t, filepath.Join(sh.dir, "main.go"), program)
		// Copying Laurel's go.mod and go.sum replaces go mod tidy, which needs network access.
		actual := sh.runCommand(t, `cp "$CLONE/go.mod" "$CLONE/go.sum" .
			go mod edit -module example.com/game -require `+modulePath+`@v0.0.0 -replace "`+modulePath+`=$CLONE"
			go run .`)
		expected := strings.ReplaceAll(output, "// ", "")
		require.NotEmpty(t, expected, "the README program has no Output comment")
		require.Equal(t, expected, actual)
	})
}

// checkTranscript runs the "$ command" on the first line of transcript against address, and checks that it prints
// the remaining lines, in which ... is a wildcard.
func checkTranscript(t *testing.T, sh shell, address, transcript string) {
	t.Helper()
	requireProgram(t, "curl")
	line, output, _ := strings.Cut(strings.ReplaceAll(transcript, "\\\n", ""), "\n")
	require.Contains(t, line, "127.0.0.1:7700", "the command must call the server")
	actual := sh.runCommand(t, strings.ReplaceAll(strings.TrimPrefix(line, "$ "), "127.0.0.1:7700", address))
	for part := range strings.SplitSeq(output, "...") {
		require.Contains(t, actual, strings.Trim(part, " ,\n"), "output of %s", line)
	}
}
