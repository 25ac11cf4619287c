package laureltype

// RestoreOptions controls what Restore may overwrite. By default it restores only what the store lacks.
type RestoreOptions struct {
	// Force overwrites everything in the store, and deletes the boards that are not in the backup.
	Force bool
	// Aside restores the backup that was preserved when the store last rolled back to an older state. It
	// replaces everything written to the store since then.
	Aside bool
	// NewSQL is for the case where the SQL database is permanently lost. It restores nothing, and lets the
	// store start a new archive and backup in an empty database. Rankings that had been evicted from the
	// store remain unreadable.
	NewSQL bool
	// AcceptLoss is for a Redis without SQL that has been emptied. It restores nothing, and lets the processes that
	// knew the store, which refuse every call, continue with the empty one.
	AcceptLoss bool
}

// RestoreReport is the result of Restore.
type RestoreReport struct {
	// Boards is the number of boards that now exist, and Restored lists those that this call restored.
	Boards   int      `json:"boards"`
	Restored []string `json:"restored"`
}
