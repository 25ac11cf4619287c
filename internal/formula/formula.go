// Package formula computes one exact score from a board's columns.
//
// A formula has column names, plain decimal numbers, + - * /, parentheses, and the
// functions min, max and round. Nothing is rounded before the result, except by round.
package formula

import "errors"

// ErrOverflow means that a formula's result does not fit int64.
var ErrOverflow = errors.New("the formula's result is too large for a score")

// Column is an input to a formula. Its values are in units of 10^-Decimals.
type Column struct {
	Name     string
	Decimals int
}

// Formula is a compiled formula. It is immutable and safe for concurrent use.
type Formula struct {
	text  string
	root  *expressionNode
	scale fraction // 10^decimals
}

// Eval takes one value for each column passed to Compile, and returns the result in units of 10^-decimals,
// rounded half away from zero. Division by zero yields 0. Intermediate values may exceed int64.
func (f *Formula) Eval(values []int64) (int64, error) {
	result := f.root.eval(values).mul(f.scale).round()
	if result.large != nil {
		return 0, ErrOverflow
	}
	return result.small, nil
}

// String returns the formula without its spaces. It compiles to the same formula.
func (f *Formula) String() string { return f.text }

// expressionNode is an operator with its operands, a column, or a constant.
type expressionNode struct {
	binary      func(a, b fraction) fraction
	unary       func(a fraction) fraction
	left, right *expressionNode

	isColumn bool
	column   int
	value    fraction // the constant; for a column, only the denominator is set

	fractional bool // whether the result can be a non-integer for some input
}

func (n *expressionNode) eval(values []int64) fraction {
	switch {
	case n.isColumn:
		return fraction{integer{small: values[n.column]}, n.value.den}
	case n.binary != nil:
		return n.binary(n.left.eval(values), n.right.eval(values))
	case n.unary != nil:
		return n.unary(n.left.eval(values))
	default:
		return n.value
	}
}
