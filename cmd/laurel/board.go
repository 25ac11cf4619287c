package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/client"
	"github.com/laurel/laurel/cmd/laurel/internal/connect"
	"github.com/laurel/laurel/cmd/laurel/internal/flags"
	"github.com/laurel/laurel/cmd/laurel/internal/output"
	"github.com/laurel/laurel/cmd/laurel/internal/table"
)

func (a *app) newBoardCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "board",
		Short: "Create, list, show, update and delete boards",
		Example: `  laurel board create points --op add --period month
  laurel board list`,
	}
	cmd.AddCommand(a.newBoardCreateCommand(), a.newBoardListCommand(), a.newBoardShowCommand(), a.newBoardUpdateCommand(), a.newBoardDeleteCommand())
	return cmd
}

func (a *app) newBoardListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the boards", Example: "  laurel board list"}
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.connector.WithClient(cmd.Context(), func(c *client.Client) error {
			boards, err := c.Boards(cmd.Context())
			if err != nil {
				return err
			}
			rows := table.New(table.Column{Title: "BOARD"}, table.Column{Title: "OP"}, table.Column{Title: "ORDER"},
				table.Column{Title: "PERIODS"}, table.Column{Title: "COLUMNS", Optional: true})
			for _, board := range boards {
				spec := board.Spec
				var columns []string
				for _, column := range spec.Columns {
					columns = append(columns, column.Name)
				}
				rows.AddRow(board.Name, string(spec.Op), string(spec.Order), strings.Join(spec.Periods, ","), strings.Join(columns, ","))
			}
			if len(boards) == 0 {
				a.printer.Messagef("There are no boards yet. Create one with: laurel board create BOARD")
			}
			return a.printer.PrintResult(*format, map[string]any{"boards": boards}, rows)
		})
	}
	return cmd
}

func (a *app) newBoardShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show BOARD",
		Short: "Print a board's spec",
		Example: `  laurel board show points
  laurel board show points --format json > points.json`,
	}
	format := flags.AddFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.connector.WithBoard(cmd.Context(), args[0], func(_ *client.Board, spec laurel.Spec) error {
			rows, err := newSpecTable(spec)
			if err != nil {
				return err
			}
			return a.printer.PrintResult(*format, laurel.BoardInfo{Name: args[0], Spec: spec}, rows)
		})
	}
	return cmd
}

// newSpecTable builds the table from the JSON encoding of spec, so that it includes every field.
func newSpecTable(spec laurel.Spec) (*table.Table, error) {
	text, err := json.Marshal(spec, output.JSONOptions)
	rows := table.New(table.Column{Title: "FIELD"}, table.Column{Title: "VALUE"})
	addFieldRows(rows, "", text)
	return rows, err
}

// addFieldRows adds a row for each member of an object, with a dotted name such as guards.max, and for each item
// of an array.
func addFieldRows(rows *table.Table, name string, field jsontext.Value) {
	var fields map[string]jsontext.Value
	if json.Unmarshal(field, &fields) == nil {
		for _, fieldName := range slices.Sorted(maps.Keys(fields)) {
			addFieldRows(rows, strings.TrimPrefix(name+"."+fieldName, "."), fields[fieldName])
		}
		return
	}
	var items []jsontext.Value
	if json.Unmarshal(field, &items) != nil {
		items = []jsontext.Value{field}
	}
	for _, item := range items {
		var value string
		if json.Unmarshal(item, &value) != nil {
			value = string(item)
		}
		rows.AddRow(name, value)
		name = ""
	}
}

func (a *app) newBoardDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete BOARD",
		Short:   "Delete a board with all its entries",
		Long:    "Permanently delete a board with all its entries. On a terminal, it asks for confirmation.",
		Example: "  laurel board delete points --yes",
	}
	skipConfirmation := flags.AddYes(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, name := cmd.Context(), args[0]
		if !*skipConfirmation && !a.confirmOnTerminal(ctx, fmt.Sprintf("Delete %q with all its entries?", name)) {
			return errors.New("nothing was deleted")
		}
		err := a.connector.WithClient(ctx, func(c *client.Client) error {
			err := c.DeleteBoard(ctx, name)
			if errors.Is(err, laurel.ErrBoardNotFound) {
				return fmt.Errorf("there is no board %q%s", name, connect.SuggestBoard(ctx, c, name))
			}
			return err
		})
		if err == nil {
			a.printer.Messagef("Deleted %s.", name)
		}
		return err
	}
	return cmd
}
