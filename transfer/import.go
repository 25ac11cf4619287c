// Package transfer imports files into boards, and exports boards to files.
//
// [Import] parses its file once, and writes nothing before every row is validated:
//
//  1. Load the board's spec or, for a new board, start one from the options.
//  2. Bind each field (member, score, time and so on) to a column of the file.
//  3. Copy the bound cells of every row to a temporary spool file, and gather statistics on each column.
//  4. Resolve each column's number or time format, and complete a new board's spec.
//  5. Pass the spooled rows to [laurel.DB.Import], which validates all of them and then writes them. It uses a
//     fingerprint of the file and of steps 2 to 4 to skip the rows that an earlier run wrote.
package transfer

import (
	"context"
	"io"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/internal/tabular"
)

// An importJob holds the state of one Import call.
type importJob struct {
	opts   *Options
	parsed parsedOptions
	// spec is the existing board's. For a new board, it comes from opts, and resolveSpec completes it.
	spec       laurel.Spec
	isNewBoard bool
	table      *tabular.Table
	bindings   bindingSet
	spool      *rowSpool
	analysis   fileAnalysis
}

// Import loads file into board, and creates the board if it does not exist. Nothing is written before the whole
// file is validated, and each row is applied once, however often the import is interrupted and rerun. For an
// invalid file, the error is a *laurel.Error that names the line and the fix.
func Import(ctx context.Context, db *laurel.DB, board string, file io.Reader, opts Options) (report Report, err error) {
	report.Board, report.DryRun = board, opts.DryRun
	j := &importJob{opts: &opts}
	defer j.closeFiles()
	if err := j.prepareRows(ctx, db, board, file); err != nil {
		return report, err
	}
	imp := laurel.Import{
		Rows: j.iterateRows, Fingerprint: j.computeFingerprint(), Subject: j.computeSubject(), Columns: j.bindings.mapFieldsToColumns(),
		Again: opts.Again, SkipBad: opts.SkipBad, DryRun: opts.DryRun,
	}
	if j.isNewBoard {
		imp.Spec = &j.spec
	}
	report.Spec, report.File, report.Notes = j.spec, j.describeFile(), j.collectNotes()
	if report.ImportReport, err = db.Import(ctx, board, imp); err == nil && opts.DryRun {
		report.Sample, err = j.collectSample(report.BadRows)
	}
	return report, j.addFixHint(err)
}

// prepareRows runs steps 1 to 4 of the package comment. The caller must call closeFiles, even after an error.
func (j *importJob) prepareRows(ctx context.Context, db *laurel.DB, board string, file io.Reader) (err error) {
	if j.parsed, err = parseOptions(j.opts); err != nil {
		return err
	}
	if err := j.loadSpec(ctx, db, board); err != nil {
		return err
	}
	if j.table, err = tabular.Open(file, j.parsed.fileOptions); err != nil {
		return classifyFileError(err)
	}
	if j.spool, err = newRowSpool(j.parsed.fileOptions.MaxBytes); err != nil {
		return classifyFileError(err)
	}
	if err := j.spoolFile(ctx); err != nil {
		return classifyFileError(err)
	}
	return j.resolveFormats()
}

func (j *importJob) closeFiles() {
	if j.spool != nil {
		j.spool.Close()
	}
	if j.table != nil {
		j.table.Close()
	}
}
