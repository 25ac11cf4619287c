package main

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/laurel/laurel"
)

// testCLI runs commands in this process, with its own environment and, by default, a new data directory.
type testCLI struct {
	t             *testing.T
	env           map[string]string
	dataDirectory string
	stdin         string
}

type commandResult struct {
	stdout, stderr string
	status         int
}

func newTestCLI(t *testing.T) *testCLI {
	dataDirectory := filepath.Join(t.TempDir(), "data")
	return &testCLI{t: t, env: map[string]string{"LAUREL_STORE": dataDirectory}, dataDirectory: dataDirectory}
}

// withEnv returns a copy of s with additional environment variables, each as NAME=VALUE.
func (s testCLI) withEnv(variables ...string) *testCLI {
	s.env = maps.Clone(s.env)
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		s.env[name] = value
	}
	return &s
}

// run splits line at whitespace, appends extraArgs, which may contain spaces, and runs the command.
func (s *testCLI) run(line string, extraArgs ...string) commandResult {
	var stdout, stderr strings.Builder
	a := newApp(strings.NewReader(s.stdin), &stdout, &stderr, func(name string) string { return s.env[name] })
	status := a.run(s.t.Context(), append(strings.Fields(line), extraArgs...))
	return commandResult{stdout.String(), stderr.String(), status}
}

// mustRun runs a command and requires that it succeeds.
func (s *testCLI) mustRun(line string, extraArgs ...string) commandResult {
	s.t.Helper()
	return s.requireExit(exitSuccess, "", line, extraArgs...)
}

// requireExit runs a command and requires that it exits with status and writes message to standard error. A
// failing command must write nothing to standard output.
func (s *testCLI) requireExit(status int, message, line string, extraArgs ...string) commandResult {
	s.t.Helper()
	actual := s.run(line, extraArgs...)
	require.Equal(s.t, status, actual.status, "laurel %s %q: %+v", line, extraArgs, actual)
	require.Contains(s.t, actual.stderr, message, "laurel %s %q", line, extraArgs)
	if status != exitSuccess {
		require.Empty(s.t, actual.stdout, "laurel %s %q", line, extraArgs)
	}
	return actual
}

// requireOutput runs a command and requires that it succeeds and prints expected, without its leading newline.
func (s *testCLI) requireOutput(line, expected string) {
	s.t.Helper()
	require.Equal(s.t, strings.TrimPrefix(expected, "\n"), s.mustRun(line).stdout, "laurel %s", line)
}

func (s *testCLI) writeFile(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), name)
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), "in %q", text)
	return value
}

// requireEmptyDirectory requires that directory exists and has no entries.
func requireEmptyDirectory(t *testing.T, directory string) {
	t.Helper()
	entries, err := os.ReadDir(directory)
	require.NoError(t, err)
	require.Empty(t, entries)
}

func sendRequest(method, url, key, body string) (status int, responseBody string, err error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Authorization", "Bearer "+key)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func mustSendRequest(t *testing.T, method, url, key, body string) string {
	t.Helper()
	status, response, err := sendRequest(method, url, key, body)
	require.NoError(t, err, "%s %s", method, url)
	require.Less(t, status, http.StatusMultipleChoices, "%s %s: %s", method, url, response)
	return response
}

// requireRows requires that table contains each of expectedRows, ignoring column widths.
func requireRows(t *testing.T, table string, expectedRows ...string) {
	t.Helper()
	var rows []string
	for line := range strings.Lines(table) {
		rows = append(rows, strings.Join(strings.Fields(line), " "))
	}
	require.Subset(t, rows, expectedRows)
}

func requireContainsAll(t *testing.T, actual string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		require.Contains(t, actual, part)
	}
}

const timeArgument = " --time 2026-03-02T10:00:00Z"

const leagueSpec = `{"op": "add", "league": {"divisions": ["low", "high"], "size": 3, "promote": 1, "demote": 1}}`

const testAdminKey = "a-key-for-the-tests-only"

// getScores runs laurel top with flags, and returns the entries in the form "ada=12 bob=9".
func (s *testCLI) getScores(flags string) string {
	s.t.Helper()
	var entries []string
	for _, e := range decodeJSON[laurel.Page](s.t, s.mustRun("top --format json "+flags).stdout).Entries {
		entries = append(entries, fmt.Sprint(e.Member, "=", e.Score))
	}
	return strings.Join(entries, " ")
}

func (s *testCLI) requireScores(flags, expected string) {
	s.t.Helper()
	require.Equal(s.t, expected, s.getScores(flags), "laurel top %s", flags)
}

func (s *testCLI) getEntriesByMember(line string) map[string]laurel.Entry {
	entries := map[string]laurel.Entry{}
	for _, e := range decodeJSON[laurel.Page](s.t, s.mustRun(line+" --format json").stdout).Entries {
		entries[e.Member] = e
	}
	return entries
}

func (s *testCLI) requireStandings(line, expected string) {
	s.t.Helper()
	var actual []string
	for _, e := range decodeJSON[laurel.Page](s.t, s.mustRun(line+" --format json").stdout).Entries {
		actual = append(actual, e.Member+"="+e.Score.String()+string(e.Data))
	}
	require.Equal(s.t, expected, strings.Join(actual, " "), "laurel %s", line)
}
