package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// flagSetting holds a flag's values as text, so that no number is rounded through a float. origin is the file,
// line and key, for error messages.
type flagSetting struct {
	origin string
	values []string
}

// ReadText reads at most 1 MiB from r and returns it as UTF-8. A byte-order mark selects the input encoding, which
// is otherwise UTF-8.
func ReadText(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(encoding.UTF8Validator)), maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, errors.New("is larger than 1 MiB")
	} else if errors.Is(err, encoding.ErrInvalidUTF8) {
		return nil, errors.New("is not UTF-8; save it as UTF-8")
	}
	return text, err
}

// readFile validates the whole config file, and returns the settings that apply to currentCommand.
func readFile(path string, currentCommand *cobra.Command) (map[string]flagSetting, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", FileFlag, err)
	}
	defer file.Close()
	text, err := ReadText(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil, fmt.Errorf("%s: has a second YAML document; remove the --- between them", path)
	}
	return configParser{path, currentCommand}.parseSection(document.Content[0], currentCommand.Root())
}

type configParser struct {
	path           string
	currentCommand *cobra.Command
}

// parseSection parses the keys that apply to sectionCommand and its subcommands. The keys of a nested section
// override them.
func (p configParser) parseSection(node *yaml.Node, sectionCommand *cobra.Command) (map[string]flagSetting, error) {
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return nil, fmt.Errorf("%s:%d: write a flag and its value on each line, like \"store: ./laurel-data\"", p.path, node.Line)
	}
	settings, overrides, seen := map[string]flagSetting{}, map[string]flagSetting{}, map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := strings.ReplaceAll(pair[0].Value, "_", "-"), resolveAlias(pair[1])
		origin := fmt.Sprintf("%s:%d: %s", p.path, pair[0].Line, pair[0].Value)
		if seen[name] {
			return nil, fmt.Errorf("%s: is specified twice; remove one", origin)
		}
		seen[name] = true
		switch sub := findSubcommand(sectionCommand, name); {
		case sub != nil && (value.Kind == yaml.MappingNode || isNull(value)):
			nested, err := p.parseSection(value, sub)
			if err != nil {
				return nil, err
			}
			if isWithin(p.currentCommand, sub) {
				overrides = nested
			}
		case name == FileFlag || !hasFlag(sectionCommand, name):
			return nil, fmt.Errorf("%s: is not a setting of %s; a key is a flag's name, such as store", origin, sectionCommand.CommandPath())
		case sectionCommand.HasParent() && !acceptsSetting(sectionCommand, name):
			return nil, fmt.Errorf("%s: %s accepts it only on the command line, as --%s", origin, sectionCommand.CommandPath(), name)
		default:
			values, ok := scalarValues(value)
			if ok && (isNull(value) || len(values) == 0 || slices.Contains(values, "")) {
				return nil, fmt.Errorf("%s: is empty; specify a value, or remove the key", origin)
			} else if !ok {
				return nil, fmt.Errorf("%s: use a string or a list of strings; put JSON in quotes", origin)
			}
			settings[name] = flagSetting{origin, values}
		}
	}
	maps.Copy(settings, overrides)
	return settings, nil
}

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func scalarValues(node *yaml.Node) (values []string, ok bool) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		if item = resolveAlias(item); item.Kind != yaml.ScalarNode {
			return nil, false
		}
		values = append(values, item.Value)
	}
	return values, true
}

func findSubcommand(parent *cobra.Command, name string) *cobra.Command {
	for _, sub := range parent.Commands() {
		if sub.Name() == name {
			return sub
		}
	}
	return nil
}

// isWithin reports whether cmd is ancestor or one of its descendants.
func isWithin(cmd, ancestor *cobra.Command) bool {
	return cmd != nil && (cmd == ancestor || isWithin(cmd.Parent(), ancestor))
}

// hasFlag reports whether cmd or any of its descendants has a settable flag with this name.
func hasFlag(cmd *cobra.Command, name string) bool {
	return isSettable(cmd.Flag(name)) || slices.ContainsFunc(cmd.Commands(), func(sub *cobra.Command) bool { return hasFlag(sub, name) })
}

// acceptsSetting is hasFlag, without the flags that require the command line.
func acceptsSetting(cmd *cobra.Command, name string) bool {
	flag := cmd.Flag(name)
	return isSettable(flag) && !requiresCommandLine(flag) || slices.ContainsFunc(cmd.Commands(), func(sub *cobra.Command) bool { return acceptsSetting(sub, name) })
}
