package main

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

func (a *app) newAuditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [BOARD]",
		Short: "List the audit log of admin actions, newest first",
		Example: `  laurel audit
  laurel audit points --limit 20`,
	}
	query, format := flags.AddPagination(cmd), flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.connector.WithClient(cmd.Context(), func(c *client.Client) error {
			list, err := c.Audit(cmd.Context(), strings.Join(args, ""), *query)
			if err != nil {
				return err
			}
			rows := table.New(table.Column{Title: "TIME"}, table.Column{Title: "KEY"}, table.Column{Title: "NAME", Optional: true},
				table.Column{Title: "ACTION"}, table.Column{Title: "STATUS"}, table.Column{Title: "BOARD", Optional: true},
				table.Column{Title: "MEMBER", Optional: true}, table.Column{Title: "TARGET", Optional: true}, table.Column{Title: "OPTIONS", Optional: true})
			for _, e := range list.Entries {
				var options []string
				for _, name := range slices.Sorted(maps.Keys(e.Options)) {
					options = append(options, name+"="+e.Options[name])
				}
				rows.AddRow(e.Time.Format(output.TimeLayout), e.KeyID, e.KeyName, e.Action, strconv.Itoa(e.Status), e.Board, e.Member, e.Target, strings.Join(options, " "))
			}
			return a.printer.PrintList(*format, list, rows, list.Next, "No admin action has been recorded.")
		})
	}
	return cmd
}
