package flags

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/laurel/laurel"
	"github.com/laurel/laurel/httpapi"
)

// choiceValue is a flag value that accepts one of a fixed set of strings.
type choiceValue[T ~string] struct {
	value   *T
	choices []string
}

// AddChoice adds a flag that accepts one of choices, with shell completion. Its default is the current *value.
func AddChoice[T ~string](cmd *cobra.Command, value *T, name, usage string, choices ...string) {
	cmd.Flags().Var(choiceValue[T]{value, choices}, name, usage)
	RegisterCompletions(cmd, name, choices...)
}

func (c choiceValue[T]) String() string { return string(*c.value) }
func (c choiceValue[T]) Type() string   { return strings.Join(c.choices, "|") }

func (c choiceValue[T]) Set(text string) error {
	if !slices.Contains(c.choices, text) {
		return fmt.Errorf("use one of %s", strings.Join(c.choices, ", "))
	}
	*c.value = T(text)
	return nil
}

// numberValue is a flag value that accepts an exact decimal number.
type numberValue struct{ *laurel.Number }

// Number returns a flag value that stores an exact decimal number in value.
func Number(value *laurel.Number) pflag.Value { return numberValue{value} }

func (numberValue) Type() string { return "number" }

func (n numberValue) Set(text string) (err error) {
	*n.Number, err = laurel.ParseNumber(text)
	return err
}

// countValue is a flag value that accepts a positive integer.
type countValue struct{ value *int }

// Count returns a flag value that stores a positive integer in value.
func Count(value *int) pflag.Value { return countValue{value} }

func (countValue) Type() string     { return "count" }
func (f countValue) String() string { return strconv.Itoa(*f.value) }

func (f countValue) Set(text string) (err error) {
	if *f.value, err = strconv.Atoi(text); err != nil || *f.value < 1 {
		return errors.New("use an integer of 1 or more")
	}
	return nil
}

// sizeValue is a flag value that accepts a size in bytes, with an optional unit.
type sizeValue struct{ value *int64 }

func (sizeValue) Type() string     { return "size" }
func (f sizeValue) String() string { return strconv.FormatInt(*f.value, 10) }

func (f sizeValue) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64/2 {
		return errors.New("use a value like 256KiB or 1GB")
	}
	*f.value = int64(size)
	return nil
}

// rateValue is a flag value that accepts a rate limit: RATE, RATE:BURST or off.
type rateValue struct{ *httpapi.Limit }

func (rateValue) Type() string     { return "rate" }
func (f rateValue) String() string { return strconv.FormatFloat(f.PerSecond, 'f', -1, 64) }

func (f rateValue) Set(text string) (err error) {
	if *f.Limit = (httpapi.Limit{PerSecond: httpapi.Unlimited}); text == "off" {
		return nil
	}
	rate, burst, hasBurst := strings.Cut(text, ":")
	if f.PerSecond, err = strconv.ParseFloat(rate, 64); err == nil && hasBurst {
		err = countValue{&f.Burst}.Set(burst)
	}
	if valid := err == nil && f.PerSecond > 0; !valid {
		return errors.New("use requests per second like 10, a rate and a burst like 10:50, or off")
	}
	return nil
}

// networksValue is a repeatable flag value that accepts IP addresses and CIDR networks.
type networksValue struct{ value *[]netip.Prefix }

func (*networksValue) Type() string               { return "network" }
func (f *networksValue) String() string           { return strings.Join(f.GetSlice(), ",") }
func (f *networksValue) Append(text string) error { return f.Set(text) }

func (f *networksValue) Set(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		text = strings.TrimSpace(text)
		network, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return errors.New("use a value like 10.0.0.5 or 10.0.0.0/8")
		}
		*f.value = append(*f.value, network)
	}
	return nil
}

func (f *networksValue) Replace(texts []string) error {
	*f.value = nil
	return f.Set(strings.Join(texts, ","))
}

func (f *networksValue) GetSlice() (texts []string) {
	for _, network := range *f.value {
		texts = append(texts, network.String())
	}
	return texts
}
