package redisstore_test

import (
	"crypto/rand"
	"testing"

	"github.com/laurel/laurel/internal/testutil/redistest"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/storetest"
)

// topologies maps each topology to a function that starts its servers and returns their URL.
var topologies = map[string]func(testing.TB) string{
	"single":   func(tb testing.TB) string { return redistest.StartSingle(tb).URL() },
	"sentinel": func(tb testing.TB) string { return redistest.StartSentinelSet(tb).URL() },
	"cluster":  func(tb testing.TB) string { return redistest.StartCluster(tb).URL() },
}

func TestStore_PassesConformanceSuites(t *testing.T) {
	t.Parallel()
	for name, start := range topologies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := start(t)
			t.Run("store", func(t *testing.T) {
				storetest.Run(t, func(t *testing.T) (writer, reader store.Store) {
					url := url + "?timeout=30s&mirror=off&prefix=" + rand.Text()
					return openStore(t, url), openStore(t, url)
				})
			})
			t.Run("mirror off", func(t *testing.T) { runLibrarySuites(t, url, false) })
			t.Run("mirror on", func(t *testing.T) { runLibrarySuites(t, url, true) })
		})
	}
}
