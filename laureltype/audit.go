package laureltype

import "time"

// MaxAudit is the number of most recent entries that the audit trail retains. A board-scoped key and its
// descendant keys together use at most a tenth of them.
const MaxAudit = 10_000

// AuditEntry records an admin action and the key that performed it.
type AuditEntry struct {
	Time    time.Time `json:"time"`
	KeyID   string    `json:"key_id"`
	KeyName string    `json:"key_name,omitempty"`
	// Action is the operation id in the HTTP API, such as deleteBoard.
	Action string `json:"action"`
	Board  string `json:"board,omitempty"`
	// Member is the affected member. Erasing that member removes the entry.
	Member string `json:"member,omitempty"`
	// Target identifies the affected key, review or other resource.
	Target string `json:"target,omitempty"`
	// Options are the request's options, such as force and period.
	Options map[string]string `json:"options,omitempty"`
	// Status is the HTTP status of the response.
	Status int `json:"status"`
}

// AuditList is a page of the audit trail, newest first.
type AuditList struct {
	Entries []AuditEntry `json:"entries"`
	// Next is empty on the last page.
	Next string `json:"next,omitempty"`
}
