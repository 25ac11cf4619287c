// Package scenario runs scripted sequences of HTTP requests against a server and checks the responses. Every
// scenario must pass on every store, including when writes and reads go to different processes.
package scenario

import (
	"crypto/rand"
	"encoding/json/v2"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// OpenServers returns the URLs of two servers that share a store, and their admin key. The URLs may be equal.
type OpenServers func(t *testing.T) (writeURL, readURL, adminKey string)

// Scenario is a sequence of steps on a dedicated board, which does not exist before the first step.
type Scenario struct {
	Name  string
	Steps []Step
}

// Run runs every scenario in this package.
func Run(t *testing.T, openServers OpenServers) {
	RunScenarios(t, openServers, slices.Concat(scoringScenarios, readScenarios, periodScenarios, competitionScenarios, moderationScenarios, accessScenarios)...)
}

// RunScenarios opens the servers once and runs each scenario as a subtest. It sends writes to writeURL and
// reads to readURL.
func RunScenarios(t *testing.T, openServers OpenServers, scenarios ...Scenario) {
	writeURL, readURL, adminKey := openServers(t)
	client := &http.Client{Transport: new(http.Transport), Timeout: time.Minute}
	defer client.CloseIdleConnections()
	for _, scenario := range scenarios {
		t.Run(scenario.Name, func(t *testing.T) {
			e := executor{client: client, writeURL: writeURL, readURL: readURL, variables: map[string]string{
				"board": "scenario-" + rand.Text(), "admin": adminKey, "anonymous": "",
			}}
			for i, step := range scenario.Steps {
				status, body := e.sendRequest(t, step)
				require.NoError(t, step.checkResponse(status, body),
					"step %d, %s %.200s %.200s\nactual response: %d %.1000s", i+1, step.method, step.path, step.body, status, body)
				e.captureVariables(body)
			}
		})
	}
}

// executor sends the requests of one scenario.
type executor struct {
	client            *http.Client
	writeURL, readURL string
	// variables maps each $name to its value.
	variables map[string]string
}

func (e *executor) sendRequest(t *testing.T, step Step) (int, []byte) {
	lookupVariable := func(name string) string {
		value, ok := e.variables[name]
		require.True(t, ok, "no previous response has set $%s", name)
		return value
	}
	baseURL, path := e.writeURL, step.path
	if step.method == http.MethodGet || strings.Contains(path, "/entries/among") {
		baseURL = e.readURL
	}
	if !strings.HasPrefix(path, "/v1/") {
		path = "/v1/boards/$board" + path
	}
	request, err := http.NewRequestWithContext(t.Context(), step.method, baseURL+os.Expand(path, lookupVariable), strings.NewReader(os.Expand(step.body, lookupVariable)))
	require.NoError(t, err)
	if key := lookupVariable(step.caller); key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	for header := range slices.Chunk(step.headers, 2) {
		request.Header.Add(header[0], header[1])
	}
	response, err := e.client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, body
}

// captureVariables stores the cursors, credentials and first review ID of a response body for later steps.
func (e *executor) captureVariables(body []byte) {
	var fields struct {
		Next, Prev, Key, Token, ID string
		Reviews                    []struct{ ID string }
	}
	_ = json.Unmarshal(body, &fields, json.MatchCaseInsensitiveNames(true)) // many bodies are empty or not JSON
	captured := map[string]string{"next": fields.Next, "prev": fields.Prev, "key": fields.Key, "token": fields.Token, "id": fields.ID}
	if len(fields.Reviews) > 0 {
		captured["review"] = fields.Reviews[0].ID
	}
	for name, value := range captured {
		if value != "" {
			e.variables[name] = value
		}
	}
}
