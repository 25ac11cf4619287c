package flags

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStore_ParseKindClassifiesLocation(t *testing.T) {
	for location, expected := range map[string]StoreKind{
		"data": EmbeddedStore, "./host:80": EmbeddedStore, `C:\boards`: EmbeddedStore,
		"redis://host": RedisStore, "REDISS+cluster://host": RedisStore,
		"http://host": RemoteServer, "https://host/boards": RemoteServer,
	} {
		actual, err := (&Store{Location: location}).ParseKind()
		require.NoError(t, err, location)
		require.Equal(t, expected, actual, location)
	}
}

func TestStore_ParseKindOmitsPasswordFromErrors(t *testing.T) {
	for _, location := range []string{"postgres://user:hunter2@host", "redis:/user:hunter2@host", "ftp://user:hunter2@host"} {
		_, err := (&Store{Location: location}).ParseKind()
		require.ErrorAs(t, err, new(UsageError), location)
		require.NotContains(t, err.Error(), "hunter2")
	}
}
