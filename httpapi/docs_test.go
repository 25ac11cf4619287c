package httpapi

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDocs_ListEveryOperationWithoutExternalResources(t *testing.T) {
	h := newTestHandler(t, Config{Version: "<script>"})
	page := sendRequest(h, "", http.MethodGet, "/docs", "").Body.String()
	findAll := func(pattern string) (values []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
			values = append(values, match[1])
		}
		return values
	}
	elementIDs := findAll(`id="([^"]*)"`)
	for _, rt := range h.routes {
		require.Contains(t, elementIDs, rt.operationID)
	}
	require.Subset(t, elementIDs, findAll(`href="#([^"]*)"`))
	require.Empty(t, findAll(`(<script|<link|src=|url\(|href="(https?:)?//)`))
}
