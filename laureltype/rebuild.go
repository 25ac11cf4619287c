package laureltype

// RebuildOptions configures Rebuild and Verify.
type RebuildOptions struct {
	// Source defaults to Config.Source. If that is nil too, Verify compares with the backup.
	Source Source
	// Backup makes Verify compare with the backup even if there is a Source.
	Backup bool
	// Force allows removing more than half of a ranking, and pruning with a source that has no rows.
	Force bool
	// Prune removes the entries of RebuildReport.Orphans. With it, Verify counts them as Removed.
	Prune bool
	// Spec, if set, makes RebuildAll create the boards that are missing. Existing boards keep their specs.
	Spec *Spec
	// Workers is 1-64, and defaults to 4. PageSize is 1-100,000, and defaults to 4,000.
	Workers, PageSize int
	// Progress is called with the counts after each page. Calls are serialized.
	Progress func(RebuildReport)
}

// RebuildReport lists the changes that Rebuild made, or that Verify found a rebuild would make.
type RebuildReport struct {
	Board string `json:"board"`
	// Created means that RebuildAll created the board from RebuildOptions.Spec.
	Created bool `json:"created,omitzero"`
	// Rows is the number of source rows, and Rankings the number of rankings that they belong to.
	Rows     int `json:"rows"`
	Rankings int `json:"rankings"`
	Added    int `json:"added"`
	Changed  int `json:"changed"`
	Removed  int `json:"removed"`
	// Skipped counts the members that differ but were left unchanged, because they were written
	// concurrently, or are banned or erased.
	Skipped int `json:"skipped"`
	// Orphaned counts the rankings that had entries but no source row, and Orphans lists up to 10,000 of them.
	// A source without rows for a kind of period, or without scopes, has no orphans there, unless it is empty.
	Orphaned int       `json:"orphaned"`
	Orphans  []Ranking `json:"orphans,omitempty"`
	// Failed counts the errors, and Errors lists up to 10,000 of them. An invalid row leaves its member
	// unchanged.
	Failed int        `json:"failed"`
	Errors []RowError `json:"errors"`
}

// Differs reports whether any entry was changed, would be changed, is in an orphan, or could not be compared.
func (r *RebuildReport) Differs() bool { return r.Added+r.Changed+r.Removed+r.Orphaned+r.Failed > 0 }

// RowError is an error in a source row or, if Member is empty, in the rebuild as a whole.
type RowError struct {
	Member string `json:"member,omitempty"`
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
}

// CopyReport is the result of Copy.
type CopyReport struct {
	From     string `json:"from"`
	Board    string `json:"board"`
	Rankings int    `json:"rankings"`
	Entries  int    `json:"entries"`
}
