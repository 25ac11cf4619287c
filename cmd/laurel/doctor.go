package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/doctor"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
	"github.com/laurel/laurel/internal/wait"
	"github.com/laurel/laurel/store"
	"github.com/laurel/laurel/store/redisstore"
)

func (a *app) newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check a store, and estimate a board's memory",
		Long: `Check a store, and print a fix for each problem. The exit status is 1 if something must be fixed.

With --members, also estimate the Redis memory and the shards for a board with the spec that the flags specify.`,
		Example: `  laurel doctor --store redis://localhost:6379 --sql mysql://laurel@localhost/laurel
  laurel doctor --members 100000000 --period all --period week`,
	}
	format := flags.AddFormat(cmd)
	plan := doctor.Plan{MemberBytes: 16}
	cmd.Flags().Var(flags.Count(&plan.Members), "members", "estimate for this many members")
	cmd.Flags().Var(flags.Count(&plan.MemberBytes), "member-bytes", "the typical length of a member")
	cmd.Flags().Var(flags.Count(&plan.DataBytes), "data-bytes", "the typical length of an entry's data")
	cmd.Flags().Var(flags.Count(&plan.Scopes), "scopes", "the number of scopes per member")
	cmd.Flags().Var(flags.Count(&plan.IDsPerDay), "ids-per-day", "the number of submits per day that have an id")
	var specFlags flags.Spec
	specFlags.Register(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if plan.Spec, err = specFlags.BuildSpec(laurel.Spec{}); err != nil {
			return err
		}
		if plan.Members == 0 && (specFlags.IsSet() || plan.DataBytes+plan.Scopes+plan.IDsPerDay > 0) {
			return flags.UsageErrorf("an estimate requires --members")
		}
		return a.runDoctor(cmd.Context(), plan, *format)
	}
	return cmd
}

func (a *app) runDoctor(ctx context.Context, plan doctor.Plan, format output.Format) error {
	kind, err := a.connector.Store.ParseKind()
	if err != nil {
		return err
	}
	report := &doctor.Report{Findings: []doctor.Finding{}}
	// An estimate alone needs no store.
	if plan.Members == 0 || !a.connector.IsNewDataDirectory() {
		nodes, err := a.checkStore(ctx, kind, report)
		if _, isUsageError := errors.AsType[flags.UsageError](err); isUsageError || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		} else if err != nil {
			report.Add(doctor.Fail, "store", err.Error(), "Check --store, --sql and --key, and that their servers are running.")
		}
		if i := slices.IndexFunc(nodes, func(n store.Node) bool { return n.Primary }); i >= 0 {
			plan.Node = nodes[i]
		}
	}
	if plan.Members > 0 {
		estimate, err := plan.Estimate()
		if report.Estimate = &estimate; err != nil {
			return err
		}
	}
	if format == output.JSON {
		err = a.printer.PrintJSON(report)
	} else {
		err = a.printDoctorReport(report)
	}
	if failed := report.CountFindings(doctor.Fail); failed > 0 && err == nil {
		return fmt.Errorf("%s must be fixed", output.FormatCount(failed, "finding", "findings"))
	}
	return err
}

// checkStore adds the store's findings to report, and returns its Redis nodes. It inspects Redis directly first,
// because the store may refuse to open on an unsupported server.
func (a *app) checkStore(ctx context.Context, kind flags.StoreKind, report *doctor.Report) (nodes []store.Node, err error) {
	if kind == flags.RedisStore {
		redis, err := redisstore.Inspect(ctx, a.connector.Store.Location)
		if err != nil {
			return nil, err
		}
		report.CheckRedis(redis)
		if nodes = redis.Nodes; slices.ContainsFunc(nodes, func(n store.Node) bool { return n.Unsupported != "" }) {
			return nodes, nil
		}
	}
	err = a.connector.WithClient(ctx, func(c *client.Client) error {
		metrics, err := pollMetrics(ctx, c)
		if err != nil {
			return err
		}
		if metrics.Redis == nil {
			report.CheckEmbeddedStore(metrics)
		} else if kind == flags.RemoteServer {
			nodes = metrics.Redis.Nodes
			report.CheckRedis(*metrics.Redis)
		}
		report.CheckBoards(metrics)
		return nil
	})
	return nodes, err
}

// pollMetrics returns the store's metrics. If the backup is behind, it polls until the backup has caught up with
// the writes that it initially lacked, has failed, or has exceeded doctor.BackupLagLimit.
func pollMetrics(ctx context.Context, c *client.Client) (laurel.Figures, error) {
	const maxAttempts = 10
	for attempt := 1; ; attempt++ {
		metrics, err := c.Figures(ctx)
		if err != nil || metrics.SurveyError != "" || metrics.Survey.Backup == nil {
			return metrics, err
		}
		backup := metrics.Survey.Backup
		caughtUp := backup.Behind == 0 || attempt > 1 && backup.LagSeconds == 0
		if caughtUp || backup.Error != "" || backup.LagSeconds >= doctor.BackupLagLimit.Seconds() || attempt == maxAttempts {
			return metrics, nil
		}
		if !wait.SleepContext(ctx, doctor.BackupLagLimit/4) {
			return metrics, ctx.Err()
		}
	}
}

func (a *app) printDoctorReport(report *doctor.Report) error {
	rows := table.New(table.Column{Title: "LEVEL"}, table.Column{Title: "NODE", Optional: true}, table.Column{Title: "CHECK"}, table.Column{Title: "FINDING"})
	for _, f := range report.Findings {
		if rows.AddRow(string(f.Level), f.Node, f.Check, f.Detail); f.Fix != "" {
			rows.AddRow("", "", "", "-> "+f.Fix)
		}
	}
	err := a.printer.PrintResult(output.Table, nil, rows)
	e := report.Estimate
	if err != nil || e == nil {
		return err
	} else if rows.Len() > 0 {
		fmt.Fprintln(a.printer.Stdout)
	}
	rows = table.New(table.Column{Title: "ESTIMATE FOR " + e.For}, table.Column{AlignRight: true})
	rows.AddRow("an entry", doctor.FormatBytes(e.EntryBytes))
	rows.AddRow(output.FormatCount(e.Rankings, "open ranking", "open rankings")+" a member", doctor.FormatBytes(e.OpenBytes))
	rows.AddRow("ended periods, until they leave for SQL", doctor.FormatBytes(e.RetainedBytes))
	rows.AddRow("remembered ids", doctor.FormatBytes(e.IDBytes))
	rows.AddRow("maxmemory of all primaries, with 30% free", doctor.FormatBytes(e.MaxMemoryBytes))
	rows.AddRow("shards, on Redis Cluster", strconv.Itoa(e.Shards))
	return rows.Print(a.printer.Stdout)
}
