package connect

import (
	"net/http"

	"github.com/laurel/laurel/cmd/laurel/internal/server"
	"github.com/laurel/laurel/httpapi"
	"github.com/laurel/laurel/metrics"
)

// NewHandler returns the HTTP API for db. ownerKey and otherAdminKeys are all admin keys, but only ownerKey,
// which belongs to the owner of the data directory, may send a source with a request.
func (c *Connector) NewHandler(db *Database, ownerKey string, otherAdminKeys ...string) (server.Handler, error) {
	config := c.Limits.API
	config.AdminKeys = append(otherAdminKeys, ownerKey)
	config.Logger, config.Version, config.Metrics = c.Logger, c.Version, metrics.New(db.DB)
	api, err := httpapi.New(db.DB, config)
	if err == nil && db.embeddedStore != nil {
		return embeddedStoreHandler{api, withRequestSource(httpapi.WithBackup(api, db.writeBackup), ownerKey)}, nil
	}
	return api, err
}

// embeddedStoreHandler extends the API with backups and request sources, which only an embedded store has.
type embeddedStoreHandler struct {
	*httpapi.Handler
	extended http.Handler
}

func (h embeddedStoreHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.extended.ServeHTTP(w, r)
}
