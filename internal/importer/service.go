// Package importer loads many rows into a board. It checks all rows before it writes any, and applies each
// row once, however often the import is interrupted and repeated.
//
//  1. validateRows checks each row by itself, and collects an importRisk: whether any row could also fail
//     because of what the board holds, such as a ban or a sum near overflow.
//  2. If so, or for a dry run, the import runs against a dryRunStore, which keeps its writes in memory.
//  3. An importRun writes the rows as write.SubmitOp values, through commit queues of its own. Each commit also
//     stores the number of the last row of its queue, so a repeated run skips exactly the rows that were written.
package importer

import (
	"context"
	"errors"
	"slices"

	"github.com/laurel/laurel/internal/apierror"
	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/clock"
	"github.com/laurel/laurel/internal/commit"
	"github.com/laurel/laurel/internal/hashset"
	"github.com/laurel/laurel/internal/schema"
	"github.com/laurel/laurel/internal/validate"
	"github.com/laurel/laurel/internal/write"
	"github.com/laurel/laurel/laureltype"
)

// Deps are the dependencies of a Service.
type Deps struct {
	Catalog *board.Catalog
	Writes  *write.Service
	Limiter *commit.Limiter
	Clock   *clock.Clock
	// MaxScopes is Caps.Scopes.
	MaxScopes int
}

// Service runs imports.
type Service struct{ deps Deps }

// NewService returns a Service.
func NewService(deps Deps) *Service { return &Service{deps} }

// Import checks the rows of request, and then writes them to the board called boardName, which it creates if need be.
func (s *Service) Import(ctx context.Context, boardName string, request *laureltype.Import) (laureltype.ImportReport, error) {
	report := laureltype.ImportReport{Board: boardName}
	err := s.checkAndWrite(ctx, request, &report)
	return report, apierror.Convert(err)
}

func (s *Service) checkAndWrite(ctx context.Context, request *laureltype.Import, report *laureltype.ImportReport) error {
	if request.Rows == nil {
		return laureltype.Invalidf("Rows", "is nil; pass the rows to import")
	}
	if err := laureltype.ValidateText("Fingerprint", request.Fingerprint, laureltype.MaxID); err != nil {
		return err
	}
	b, isNew, err := s.compileTarget(ctx, report.Board, request.Spec)
	if err != nil {
		return err
	}
	if !isNew {
		if err := checkSubject(ctx, b, request); err != nil {
			return err
		}
	}
	check := &importCheck{Service: s, board: b, boardIsNew: isNew, request: request, report: report}
	if err := check.run(ctx); err != nil || request.DryRun {
		return err
	}
	*report = laureltype.ImportReport{Board: b.Name, Created: isNew}
	var handle *board.Handle
	if isNew {
		handle, err = s.deps.Catalog.EnsureBoard(ctx, b.Name, b.Spec)
	} else {
		handle, err = s.deps.Catalog.GetHandle(ctx, b.Name)
	}
	if err != nil {
		return err
	}
	return s.writeRows(ctx, handle, request, report)
}

// compileTarget compiles the board called name, without a handle. If the board is missing and spec is not
// nil, it compiles spec and sets isNew.
func (s *Service) compileTarget(ctx context.Context, name string, spec *laureltype.Spec) (b *board.Compiled, isNew bool, err error) {
	if err := validate.BoardName(name); err != nil {
		return nil, false, err
	}
	entry, err := s.deps.Catalog.LoadExistingEntry(ctx, name)
	if isNew = errors.Is(err, laureltype.ErrBoardNotFound) && spec != nil; isNew {
		entry = &schema.CatalogEntry{Name: name}
		entry.Spec, err = spec.Complete()
	}
	if err != nil {
		return nil, false, err
	}
	if err := s.deps.Catalog.CheckScorer(entry.Spec.Scorer); err != nil {
		return nil, false, err
	}
	b, err = s.deps.Catalog.Compile(entry)
	return b, isNew, err
}

// checkSubject refuses to add the members and numbers of an earlier import to a sum again, under another fingerprint.
func checkSubject(ctx context.Context, b *board.Compiled, request *laureltype.Import) error {
	if request.Subject == "" || request.Again || !slices.ContainsFunc(b.Columns, func(column board.Column) bool { return column.Op == laureltype.Add }) {
		return nil
	}
	rows, err := b.GetRows(ctx, 0, schema.ImportsTable, schema.ImportSubjectKey(request.Subject), request.Fingerprint)
	if err == nil && rows[0] != nil && rows[1] == nil {
		return laureltype.Invalidf("again", "board %q already has these members and numbers from this file, with other times, scopes or ids, "+
			"and would count them twice; delete the board and import again, or pass again to add them anyway", b.Name)
	}
	return err
}

// recordBadRow adds the row at line to report, and returns its error with the line and the column.
func recordBadRow(request *laureltype.Import, report *laureltype.ImportReport, line int, err error) *laureltype.Error {
	cause := apierror.AsInvalid(err)
	row := laureltype.BadRow{Line: line, Column: request.Columns[cause.Field], Code: cause.Code, Field: cause.Field, Detail: cause.Detail}
	report.Bad++
	if len(report.BadRows) < laureltype.MaxListedRows {
		report.BadRows = append(report.BadRows, row)
	}
	located := cause.WithCause(err)
	located.Detail = row.String()
	return located
}

// convertReadError prevents an error of Import.Rows from being reported as one of the store.
func convertReadError(err error) error {
	if apierror.HasCode(err) || apierror.IsContextError(err) {
		return err
	}
	return laureltype.ErrInvalid.Wrap(err)
}

// rowPlanner plans the rows of one pass over an import.
type rowPlanner struct {
	writes *write.Service
	// replacedEntries has the entries that rows with a period have replaced. A second row would silently overwrite the first.
	replacedEntries hashset.Set
}

func (p *rowPlanner) planRow(op *write.SubmitOp, b *board.Compiled, row *laureltype.ImportRow, now, timestamp int64) error {
	if err := p.writes.PlanImportRow(op, b, row, now, timestamp); err != nil || row.Period == "" {
		return err
	}
	for ranking := range op.TargetRankings {
		if !hashset.Add(&p.replacedEntries, ranking.Table.Name, op.Member) {
			return laureltype.Invalidf("period", "a row that names its period is a finished entry, and member %.40q already has one in this ranking; keep one of them", op.Member)
		}
	}
	return nil
}
