package httpapi

import (
	"context"
	"io"
	"net/http"

	"github.com/laurel/laurel"
)

const (
	backupPath   = "/v1/backup"
	mediaTypeTar = "application/x-tar"
)

// BackupFunc writes a consistent snapshot of an embedded store's data directory to w, as a tar archive.
type BackupFunc func(ctx context.Context, w io.Writer) error

type backupContextKey struct{}

// WithBackup wraps next, which is or contains a Handler, so that it serves GET /v1/backup. A DB has no access
// to the files of its store, so the code that opened the store supplies backup.
func WithBackup(next http.Handler, backup BackupFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == backupPath {
			r = r.WithContext(context.WithValue(r.Context(), backupContextKey{}, backup))
		}
		next.ServeHTTP(w, r)
	})
}

var (
	paramForceRestore = &parameter{name: "force", kind: kindBoolean, description: "Replaces all data in the store, and deletes the boards that are not in the backup."}
	paramAside        = &parameter{
		name: "aside", kind: kindBoolean,
		description: "Restores the data that was preserved when the store rolled back to an older state, replacing the data written since.",
	}
	paramAcceptLoss = &parameter{
		name: "accept_loss", kind: kindBoolean,
		description: "After a Redis without SQL was emptied: restores nothing, and lets the servers continue with the empty store.",
	}
	paramNewSQL = &parameter{
		name: "new_sql", kind: kindBoolean,
		description: "Use this if the SQL database is permanently lost. It restores nothing, and reinitializes the archive and the backup in the empty database.",
	}
)

func newBackupRoutes() []*route {
	return []*route{{
		method: http.MethodPost, path: "/v1/restore", handler: (*requestContext).handleRestore,
		role:        roleAdmin,
		operationID: "restore", tag: tagSources, summary: "Restore Redis from SQL",
		description:     "Restores the data that is missing from the store from its backup. A server also does this automatically.",
		params:          []*parameter{paramForceRestore, paramAside, paramNewSQL, paramAcceptLoss, paramProgress},
		responseExample: laurel.RestoreReport{Boards: 2, Restored: []string{"points"}},
		errors:          []*laurel.Error{laurel.ErrBusy},
	}, {
		method: http.MethodGet, path: backupPath, handler: (*requestContext).handleGetBackup,
		role: roleAdmin, isBulk: true,
		operationID: "getBackup", tag: tagSources, summary: "Download a backup of the embedded store",
		description: "Returns a consistent snapshot of the server's data directory and its SQLite archive, including secrets. " +
			"The extracted files are a data directory that can be opened directly. If the backup fails after a partial response, the connection is aborted.",
		responseExample: mediaTypes{mediaTypeTar},
		errors:          []*laurel.Error{laurel.ErrBusy},
	}}
}

func (c *requestContext) handleRestore() error {
	options := laurel.RestoreOptions{
		Force: c.paramValue(paramForceRestore).boolean, Aside: c.paramValue(paramAside).boolean, NewSQL: c.paramValue(paramNewSQL).boolean,
		AcceptLoss: c.paramValue(paramAcceptLoss).boolean,
	}
	return c.runLongOperation(func(progressFunc) (any, error) { return c.db.Restore(c.ctx, options) })
}

func (c *requestContext) handleGetBackup() error {
	c.auditPending = true // unlike other reads, a backup exposes secrets
	writeBackup, ok := c.ctx.Value(backupContextKey{}).(BackupFunc)
	if !ok {
		return laurel.ErrInvalid.FieldErrorf("store", "this server has no data directory to back up; Redis is backed up to the database that --sql specifies")
	}
	header := c.writer.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Content-Disposition", `attachment; filename="laurel-backup.tar"`)
	err := writeBackup(c.ctx, c.newResponseStream(mediaTypeTar))
	if err != nil {
		header.Del("Content-Disposition")
	}
	return err
}
