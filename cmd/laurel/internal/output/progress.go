package output

import (
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

// ShowRebuildProgress sets *callback to a function that draws a spinner with the report's counts, if standard
// error is a terminal. stop clears the spinner.
func (p *Printer) ShowRebuildProgress(callback *func(laurel.RebuildReport)) (stop func()) {
	if !IsTerminal(p.Stderr) {
		return func() {}
	}
	bar := progressbar.NewOptions(-1, progressbar.OptionSetWriter(p.Stderr), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionThrottle(100*time.Millisecond))
	*callback = func(report laurel.RebuildReport) {
		bar.Describe(table.Escape(fmt.Sprintf("%s %d rows: %s", report.Board, report.Rows, FormatDifferences(&report))))
	}
	return func() { _ = bar.Finish() }
}

// ShowImportProgress returns a reader of file that draws a progress bar, if standard error is a terminal. stop
// clears the bar.
func (p *Printer) ShowImportProgress(file fs.File) (body io.Reader, stop func()) {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 || !IsTerminal(p.Stderr) {
		return file, func() {}
	}
	// The extra byte keeps the bar visible after the file has been read, while the rows are checked and written.
	bar := progressbar.NewOptions64(info.Size()+1, progressbar.OptionSetWriter(p.Stderr), progressbar.OptionSetDescription("Reading"),
		progressbar.OptionSetPredictTime(false), progressbar.OptionClearOnFinish())
	return progressReader{file, bar}, func() { _ = bar.Finish() }
}

type progressReader struct {
	file io.Reader
	bar  *progressbar.ProgressBar
}

func (r progressReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	if _ = r.bar.Add(n); err != nil {
		r.bar.Describe("Checking and writing")
	}
	return n, err
}
