package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
)

func (a *app) newBoardCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create BOARD",
		Short: "Create a board",
		Long:  "Create a board. An existing board is never changed: the command does nothing if the spec is the same, and fails if it differs.",
		Example: `  laurel board create high-scores
  laurel board create points --op add --period month --period all --timezone Asia/Tokyo
  laurel board create laps --order asc --decimals 3
  laurel board create league --op add --column points --column conceded:asc
  laurel board create power --spec power.json`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var specFlags flags.Spec
	specFlags.Register(cmd)
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, name := cmd.Context(), args[0]
		spec, err := specFlags.BuildSpec(laurel.Spec{})
		if err == nil {
			spec, err = spec.Complete()
		}
		if err != nil {
			return err
		}
		message, err := a.connector.CreateResource(ctx, func(c *client.Client) (string, error) {
			message := "Created %s."
			if _, err := c.Board(name).Info(ctx); err == nil {
				message = "%s already exists, with the same spec."
			}
			_, err := c.EnsureBoard(ctx, name, spec)
			return message, err
		})
		if conflict, ok := errors.AsType[*laurel.Error](err); ok && conflict.Is(laurel.ErrSpecConflict) {
			return fmt.Errorf("%s exists, and differs in %s; to change it: laurel board update %[1]s", name, cmp.Or(conflict.Field, "its spec"))
		} else if err != nil {
			return err
		}
		return a.printBoardChange(message, laurel.BoardInfo{Name: name, Spec: spec}, *format)
	}
	return cmd
}

// printBoardChange writes message, a format for the board's name. If format is JSON, it also prints info without
// the signing secret.
func (a *app) printBoardChange(message string, info laurel.BoardInfo, format output.Format) error {
	if a.printer.Messagef(message, info.Name); format == output.JSON {
		if guards := info.Spec.Guards; guards != nil {
			info.Spec.Guards = new(*guards)
			info.Spec.Guards.Secret = ""
		}
		return a.printer.PrintJSON(info)
	}
	return nil
}
