package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/load"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

const (
	benchBatchSize  = 100
	maxBenchCallers = 10_000
	// temporaryBoardTimeout limits the creation and the deletion of the temporary board, which signals do not
	// interrupt.
	temporaryBoardTimeout = 2 * time.Minute
)

// benchWorkload holds the parameters and the results of a benchmark run.
type benchWorkload struct {
	Members int           `json:"members"`
	Callers int           `json:"callers"`
	Results []load.Result `json:"results"`

	duration time.Duration
	spec     laurel.Spec
}

func (a *app) newBenchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Benchmark a store or a server on a temporary board",
		Long: `Measure submits and reads on a temporary board, which is deleted afterwards. The load affects other users of the store.

The board sums scores unless the spec flags override that. Every call uses the HTTP API: over the network for a
server's URL, and otherwise in process.`,
		Example: `  laurel bench
  laurel bench --store https://laurel.internal --members 1000000 --shards 8 --duration 10s`,
	}
	format := flags.AddFormat(cmd)
	w := benchWorkload{Members: 100_000, Callers: 64}
	cmd.Flags().Var(flags.Count(&w.Members), "members", "the number of members on the board")
	cmd.Flags().Var(flags.Count(&w.Callers), "callers", "the number of concurrent calls")
	cmd.Flags().DurationVar(&w.duration, "duration", 3*time.Second, "how long to measure each kind of call")
	var specFlags flags.Spec
	specFlags.Register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if w.duration <= 0 || w.Callers > maxBenchCallers {
			return flags.UsageErrorf("use a --duration above 0, and at most %d --callers", maxBenchCallers)
		}
		if w.spec, err = specFlags.BuildSpec(laurel.Spec{Op: laurel.Add}); err == nil {
			err = a.runBench(cmd.Context(), &w)
		}
		if err != nil {
			return err
		}
		return a.printer.PrintResult(*format, w, w.newResultTable())
	}
	return cmd
}

func (a *app) runBench(ctx context.Context, w *benchWorkload) error {
	// If the data directory has no store, use a temporary sibling directory, which is on the same disk.
	if store := &a.connector.Store; a.connector.IsNewDataDirectory() {
		tempDirectory, err := os.MkdirTemp(filepath.Dir(filepath.Clean(store.Location)), "laurel-bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(tempDirectory)
		store.Location, store.SQL = tempDirectory, flags.NoSQL
	}
	return a.connector.WithClientCreatingStore(ctx, func(c *client.Client) (err error) {
		name := "bench-" + strings.ToLower(rand.Text()[:12])
		createCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), temporaryBoardTimeout)
		defer cancel()
		board, err := c.EnsureBoard(createCtx, name, w.spec)
		if err == nil || errors.Is(err, laurel.ErrOutcomeUnknown) {
			defer func() { err = errors.Join(err, deleteTemporaryBoard(ctx, c, name)) }()
		}
		if err != nil {
			return err
		}
		a.printer.Messagef("Populating the temporary board %s with %s.", name, output.FormatCount(w.Members, "member", "members"))
		if err := w.populateBoard(ctx, board); err != nil {
			return err
		}
		a.printer.Messagef("Measuring with %s.", output.FormatCount(w.Callers, "caller", "callers"))
		return w.measureCalls(ctx, board)
	})
}

func deleteTemporaryBoard(ctx context.Context, c *client.Client, name string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), temporaryBoardTimeout)
	defer cancel()
	if err := c.DeleteBoard(ctx, name); err != nil && !errors.Is(err, laurel.ErrBoardNotFound) {
		return fmt.Errorf("the temporary board was not deleted; delete it with: laurel board delete %s: %w", name, err)
	}
	return nil
}

func formatBenchMember(n int) string { return "member-" + strconv.Itoa(n) }

func (w *benchWorkload) pickMember() string { return formatBenchMember(mathrand.N(w.Members)) }

func (w *benchWorkload) newSubmission(member string) laurel.Submission {
	if len(w.spec.Columns) == 0 {
		return laurel.Submission{Member: member, Score: laurel.Int(1 + mathrand.Int64N(1_000_000))}
	}
	values := map[string]laurel.Number{}
	for _, column := range w.spec.Columns {
		values[column.Name] = laurel.Int(1 + mathrand.Int64N(1000))
	}
	return laurel.Submission{Member: member, Values: values}
}

func (w *benchWorkload) submitBatch(ctx context.Context, board *client.Board, size int, memberAt func(i int) string) error {
	batch := make([]laurel.Submission, size)
	for i := range batch {
		batch[i] = w.newSubmission(memberAt(i))
	}
	outcomes, err := board.SubmitBatch(ctx, batch)
	for _, outcome := range outcomes {
		if outcome.Err != nil {
			return outcome.Err
		}
	}
	return err
}

func (w *benchWorkload) populateBoard(ctx context.Context, board *client.Board) error {
	for start := 0; start < w.Members; start += laurel.MaxBatch {
		if err := w.submitBatch(ctx, board, min(laurel.MaxBatch, w.Members-start), func(i int) string { return formatBenchMember(start + i) }); err != nil {
			return err
		}
	}
	return nil
}

func (w *benchWorkload) measureCalls(ctx context.Context, board *client.Board) error {
	for _, kind := range []struct {
		name string
		call func(context.Context) error
	}{
		{"submit, with rank", func(ctx context.Context) error {
			return discardResult(board.Submit(ctx, w.newSubmission(w.pickMember())))
		}},
		{fmt.Sprintf("batch of %d submits", benchBatchSize), func(ctx context.Context) error {
			return w.submitBatch(ctx, board, benchBatchSize, func(int) string { return w.pickMember() })
		}},
		{"one member's rank", func(ctx context.Context) error { return discardResult(board.Member(ctx, w.pickMember())) }},
		{"top 100", func(ctx context.Context) error { return discardResult(board.Top(ctx, 100)) }},
		{"11 around a member", func(ctx context.Context) error { return discardResult(board.Around(ctx, w.pickMember(), 11)) }},
	} {
		result, err := load.Run(ctx, kind.name, w.Callers, w.duration, kind.call)
		if err != nil {
			return fmt.Errorf("%s: %w", kind.name, err)
		}
		w.Results = append(w.Results, result)
	}
	return nil
}

func discardResult[T any](_ T, err error) error { return err }

func (w *benchWorkload) newResultTable() *table.Table {
	columns := []table.Column{{Title: "CALL"}}
	for _, title := range []string{"CALLS/S", "P50 MS", "P90 MS", "P99 MS", "P99.9 MS"} {
		columns = append(columns, table.Column{Title: title, AlignRight: true})
	}
	rows := table.New(columns...)
	for _, r := range w.Results {
		cells := []string{r.Name, humanize.Comma(int64(r.PerSecond))}
		for _, ms := range []float64{r.P50, r.P90, r.P99, r.P999} {
			cells = append(cells, fmt.Sprintf("%.2f", ms))
		}
		rows.AddRow(cells...)
	}
	return rows
}
