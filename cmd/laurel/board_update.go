package main

import (
	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/settings"
)

func (a *app) newBoardUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update BOARD",
		Short: "Change a board's spec",
		Long: `Change the fields that the flags specify, or replace the whole spec with --spec. --period and --column replace their
whole list. Once a board has entries, a change that would reorder or reinterpret them is rejected. One that
would delete or misstate them needs --force or, on a terminal, a confirmation.`,
		Example: `  laurel board update points --ranks shared
  laurel board update points --period month --period week`,
	}
	var specFlags flags.Spec
	specFlags.Register(cmd)
	force := cmd.Flags().Bool("force", false, "allow a change that deletes or misstates entries")
	format := flags.AddFormat(cmd)
	settings.RequireCommandLine(cmd, specFlags.ListFlagNames()...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !specFlags.IsSet() {
			return flags.UsageErrorf("there is nothing to change; pass --spec or a field's flag")
		}
		ctx, name := cmd.Context(), args[0]
		return a.connector.WithClientForBoard(ctx, name, func(c *client.Client) error {
			info, err := c.Board(name).Info(ctx)
			if err != nil {
				return err
			}
			spec, err := specFlags.BuildSpec(clearInheritedColumnFields(info.Spec))
			if err != nil {
				return err
			}
			if info.Spec, err = spec.Complete(); err != nil {
				return err
			}
			err = a.retryForcedIfConfirmed(ctx, *force, func(force bool) error {
				_, _, err := c.PutBoardWith(ctx, name, info.Spec, laurel.PutOptions{Force: force, IfMatch: info.ETag})
				return err
			})
			if err != nil {
				return err
			}
			return a.printBoardChange("Updated %s.", info, *format)
		})
	}
	return cmd
}

// clearInheritedColumnFields clears the column fields of a complete spec that equal the board's, so that the
// columns inherit a change to the board's op, order or decimals.
func clearInheritedColumnFields(spec laurel.Spec) laurel.Spec {
	for i := range spec.Columns {
		column := &spec.Columns[i]
		if column.Op == spec.Op {
			column.Op = ""
		}
		if column.Order == spec.Order {
			column.Order = ""
		}
		if *column.Decimals == spec.Decimals {
			column.Decimals = nil
		}
	}
	return spec
}
