package laurel

import "github.com/laurel/laurel/laureltype"

// The data types are defined in package laureltype, so that the engine's internal packages can import them.

// Number is an exact decimal number. See [laureltype.Number].
type Number = laureltype.Number

// Duration is a duration in a spec. See [laureltype.Duration].
type Duration = laureltype.Duration

// Op is the operator that combines a submitted number with a member's current one. See [laureltype.Op].
type Op = laureltype.Op

// Order is the sort direction of a board or a column. See [laureltype.Order].
type Order = laureltype.Order

// Ties is the rule that orders equal scores. See [laureltype.Ties].
type Ties = laureltype.Ties

// Ranks is the style in which equal scores are numbered. See [laureltype.Ranks].
type Ranks = laureltype.Ranks

// Spec is the configuration of a board. See [laureltype.Spec].
type Spec = laureltype.Spec

// Column describes one of the numbers in a board's entries. See [laureltype.Column].
type Column = laureltype.Column

// Scorer computes a score from the columns of an entry. See [laureltype.Scorer].
type Scorer = laureltype.Scorer

// PutOptions are the options of [DB.PutBoardWith]. See [laureltype.PutOptions].
type PutOptions = laureltype.PutOptions

// BoardInfo is the name and the spec of a board. See [laureltype.BoardInfo].
type BoardInfo = laureltype.BoardInfo

// Tier is a label for the entries that meet a condition. See [laureltype.Tier].
type Tier = laureltype.Tier

// League splits the overall ranking of each period into groups. See [laureltype.League].
type League = laureltype.League

// Zone is the change of division that results from a member's position in a group. See [laureltype.Zone].
type Zone = laureltype.Zone

// GroupPage is one complete group of a league. See [laureltype.GroupPage].
type GroupPage = laureltype.GroupPage

// Action determines what happens to a submit that violates a guard. See [laureltype.Action].
type Action = laureltype.Action

// Guards are checks on every submit. See [laureltype.Guards].
type Guards = laureltype.Guards

// Check is a user-defined guard. See [laureltype.Check].
type Check = laureltype.Check

// Verdict is the result of a Check. See [laureltype.Verdict].
type Verdict = laureltype.Verdict

// Submission is one score, or one amount to add, for a member. See [laureltype.Submission].
type Submission = laureltype.Submission

// BoardSubmission is a submission with the name of its board. See [laureltype.BoardSubmission].
type BoardSubmission = laureltype.BoardSubmission

// Status is the effect of a submit. See [laureltype.Status].
type Status = laureltype.Status

// Result is the result of a submit. See [laureltype.Result].
type Result = laureltype.Result

// Previous is the state of an entry before a submit. See [laureltype.Previous].
type Previous = laureltype.Previous

// RankingResult is a member's score in one ranking after a submit. See [laureltype.RankingResult].
type RankingResult = laureltype.RankingResult

// Skipped is a ranking that a submit did not write to because it was closed. See [laureltype.Skipped].
type Skipped = laureltype.Skipped

// Outcome is the result of one item of a batch. See [laureltype.Outcome].
type Outcome = laureltype.Outcome

// Entry is a member's rank and score in a ranking. See [laureltype.Entry].
type Entry = laureltype.Entry

// Standing is a member's entry and its position relative to the whole ranking. See [laureltype.Standing].
type Standing = laureltype.Standing

// Friend is an entry with its rank within a given set of members. See [laureltype.Friend].
type Friend = laureltype.Friend

// ProjectedRank is the rank that a new entry would get. See [laureltype.ProjectedRank].
type ProjectedRank = laureltype.ProjectedRank

// Value is the number in one column. See [laureltype.Value].
type Value = laureltype.Value

// Values is the columns of an entry, in the board's order. See [laureltype.Values].
type Values = laureltype.Values

// PageQuery selects a page of a ranking. See [laureltype.PageQuery].
type PageQuery = laureltype.PageQuery

// Page is a range of consecutive entries of a ranking. See [laureltype.Page].
type Page = laureltype.Page

// Update is one version of a live page. See [laureltype.Update].
type Update = laureltype.Update

// ListQuery selects a page of a list, such as the reviews or the bans of a board. See [laureltype.ListQuery].
type ListQuery = laureltype.ListQuery

// Period is the half-open time interval [Start, End). See [laureltype.Period].
type Period = laureltype.Period

// Ranking is a combination of a period and a scope that has entries. See [laureltype.Ranking].
type Ranking = laureltype.Ranking

// RankingsQuery selects a page of a board's rankings. See [laureltype.RankingsQuery].
type RankingsQuery = laureltype.RankingsQuery

// RankingList is a page of rankings, in byte order of period id and then of scope. See [laureltype.RankingList].
type RankingList = laureltype.RankingList

// CloseReport is the result of Close. See [laureltype.CloseReport].
type CloseReport = laureltype.CloseReport

// Stats is the score distribution of a ranking. See [laureltype.Stats].
type Stats = laureltype.Stats

// Percentile is the lowest score that at least Percent of the entries do not exceed. See [laureltype.Percentile].
type Percentile = laureltype.Percentile

// Bucket is the number of scores from Min to Max, inclusive. See [laureltype.Bucket].
type Bucket = laureltype.Bucket

// Ban records that a member is banned from a board. See [laureltype.Ban].
type Ban = laureltype.Ban

// BanList is a page of bans, ordered by member. See [laureltype.BanList].
type BanList = laureltype.BanList

// Review is a submit that a guard has held or flagged. See [laureltype.Review].
type Review = laureltype.Review

// ReviewList is a page of the review queue, oldest first. See [laureltype.ReviewList].
type ReviewList = laureltype.ReviewList

// Role is the set of operations that a key may perform on its boards. See [laureltype.Role].
type Role = laureltype.Role

// ProfileAccess is what a key may do with profiles. See [laureltype.ProfileAccess].
type ProfileAccess = laureltype.ProfileAccess

// Caller is the identity that a key or a player token authenticates. See [laureltype.Caller].
type Caller = laureltype.Caller

// KeySpec is the permissions of an API key. See [laureltype.KeySpec].
type KeySpec = laureltype.KeySpec

// Key is the metadata of an API key, without its secret. See [laureltype.Key].
type Key = laureltype.Key

// NewKey is a newly created API key. See [laureltype.NewKey].
type NewKey = laureltype.NewKey

// TokenSpec is the permissions of a player token. See [laureltype.TokenSpec].
type TokenSpec = laureltype.TokenSpec

// Token is a credential for the client of one player. See [laureltype.Token].
type Token = laureltype.Token

// AuditEntry records an admin action and the key that performed it. See [laureltype.AuditEntry].
type AuditEntry = laureltype.AuditEntry

// AuditList is a page of the audit trail, newest first. See [laureltype.AuditList].
type AuditList = laureltype.AuditList

// EventType identifies the kind of an event. See [laureltype.EventType].
type EventType = laureltype.EventType

// Event is a notification about a board. See [laureltype.Event].
type Event = laureltype.Event

// EventData is the payload of an event. See [laureltype.EventData].
type EventData = laureltype.EventData

// WebhookSender posts events to webhooks. See [laureltype.WebhookSender].
type WebhookSender = laureltype.WebhookSender

// WebhookSpec is the URL and the event filter of a webhook. See [laureltype.WebhookSpec].
type WebhookSpec = laureltype.WebhookSpec

// Webhook is a registered receiver of events. See [laureltype.Webhook].
type Webhook = laureltype.Webhook

// Delivery is an event that a receiver has not accepted yet. See [laureltype.Delivery].
type Delivery = laureltype.Delivery

// FailedList is a page of the deliveries that have exhausted their retries, oldest first. See
// [laureltype.FailedList].
type FailedList = laureltype.FailedList

// Import is a sequence of rows to load into a board, and the options for loading them. See [laureltype.Import].
type Import = laureltype.Import

// ImportRow is one row of an import: a submission that may also write to closed periods. See
// [laureltype.ImportRow].
type ImportRow = laureltype.ImportRow

// ImportReport is the result of an import. See [laureltype.ImportReport].
type ImportReport = laureltype.ImportReport

// BadRow is a row that an import rejected. See [laureltype.BadRow].
type BadRow = laureltype.BadRow

// Source is the system of record from which boards can be rebuilt, usually the user's own database. See
// [laureltype.Source].
type Source = laureltype.Source

// SourceQuery identifies the ranking that is requested from a Source. See [laureltype.SourceQuery].
type SourceQuery = laureltype.SourceQuery

// SourceRow is a member's entry in one ranking of a Source. See [laureltype.SourceRow].
type SourceRow = laureltype.SourceRow

// RebuildOptions configures Rebuild and Verify. See [laureltype.RebuildOptions].
type RebuildOptions = laureltype.RebuildOptions

// RebuildReport lists the changes that Rebuild made, or that Verify found a rebuild would make. See
// [laureltype.RebuildReport].
type RebuildReport = laureltype.RebuildReport

// RowError is an error in a source row or, if Member is empty, in the rebuild as a whole. See
// [laureltype.RowError].
type RowError = laureltype.RowError

// CopyReport is the result of Copy. See [laureltype.CopyReport].
type CopyReport = laureltype.CopyReport

// Sink receives flushed rankings. See [laureltype.Sink].
type Sink = laureltype.Sink

// Flushed identifies a ranking that is being flushed. See [laureltype.Flushed].
type Flushed = laureltype.Flushed

// FlushOptions configures Flush. See [laureltype.FlushOptions].
type FlushOptions = laureltype.FlushOptions

// FlushReport is the result of Flush. See [laureltype.FlushReport].
type FlushReport = laureltype.FlushReport

// FlushSchedule periodically flushes a board's current period, and the previous period until it is final. See
// [laureltype.FlushSchedule].
type FlushSchedule = laureltype.FlushSchedule

// RestoreOptions controls what Restore may overwrite. See [laureltype.RestoreOptions].
type RestoreOptions = laureltype.RestoreOptions

// RestoreReport is the result of Restore. See [laureltype.RestoreReport].
type RestoreReport = laureltype.RestoreReport

// Figures is a snapshot of the monitoring metrics. See [laureltype.Figures].
type Figures = laureltype.Figures

// WriteMetrics describes the write path. See [laureltype.WriteMetrics].
type WriteMetrics = laureltype.WriteMetrics

// StoreMetrics is the result of one scan of all boards. See [laureltype.StoreMetrics].
type StoreMetrics = laureltype.StoreMetrics

// RankingSize is the size of a ranking and its distribution over shards. See [laureltype.RankingSize].
type RankingSize = laureltype.RankingSize

// BackupMetrics compares the store with its SQL backup. See [laureltype.BackupMetrics].
type BackupMetrics = laureltype.BackupMetrics

// Caps are resource limits. See [laureltype.Caps].
type Caps = laureltype.Caps

// Reads selects the Redis servers that serve reads. See [laureltype.Reads].
type Reads = laureltype.Reads

// Int returns n as a Number.
func Int(n int64) Number { return laureltype.Int(n) }

// Decimal returns units x 10^-decimals: Decimal(1999, 2) is 19.99. It panics unless decimals is 0-18.
func Decimal(units int64, decimals int) Number { return laureltype.Decimal(units, decimals) }

// ParseNumber parses decimal text such as 120, -0.5 or 1.5e3.
func ParseNumber(text string) (Number, error) { return laureltype.ParseNumber(text) }

// Sign returns the Fingerprint of a submission, which must have an ID, and an Expires within the board's
// RememberIDs. See [laureltype.Sign] for the algorithm.
func Sign(secret, board string, s Submission) string { return laureltype.Sign(secret, board, s) }
