package formula

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"math/big"
	"regexp"
	"strings"
)

const (
	maxSourceBytes = 1024
	maxDecimals    = 9
	syntaxHelp     = "use columns, numbers, + - * /, parentheses, min, max and round, as in round(a*0.7 + b/2)"
)

var (
	tokenPattern  = regexp.MustCompile(`([\w.]+)|([-+*/(),])|\S`)
	numberPattern = regexp.MustCompile(`^\d*\.?\d+$`)

	operators = map[string]func(a, b fraction) fraction{
		"+": fraction.add, "-": fraction.sub, "*": fraction.mul, "/": fraction.div,
		"min": fraction.min, "max": fraction.max,
	}
)

// Compile validates src against columns, and returns a formula whose results are in units of 10^-decimals. If
// decimals is 0, it rejects a formula that can produce a fraction.
func Compile(src string, columns []Column, decimals int) (*Formula, error) {
	if len(src) > maxSourceBytes {
		return nil, fmt.Errorf("the formula has %d bytes: shorten it to %d or fewer", len(src), maxSourceBytes)
	}
	scale, err := scaleForDecimals(decimals)
	if err != nil {
		return nil, err
	}
	c := compiler{columns: columns}
	expr, err := c.parseExpression(src)
	if err != nil {
		return nil, err
	}
	root, err := c.compileExpression(expr)
	if err != nil {
		return nil, err
	}
	if decimals == 0 && root.fractional {
		return nil, errors.New("the formula can produce a fraction, but decimals is 0: wrap it in round(...) or set decimals")
	}
	return &Formula{strings.Join(c.tokens, ""), root, fraction{scale, one}}, nil
}

func scaleForDecimals(decimals int) (integer, error) {
	if decimals < 0 || decimals > maxDecimals {
		return integer{}, fmt.Errorf("decimals is %d: use 0 to %d", decimals, maxDecimals)
	}
	return powerOfTen(decimals), nil
}

type compiler struct {
	columns []Column
	tokens  []string
}

// parseExpression passes Go's parser a skeleton of src: each token becomes one character and a space, with x
// for every name and number. Go's keywords, comments and number syntax therefore never apply, and a token's
// index is half its offset.
func (c *compiler) parseExpression(src string) (ast.Expr, error) {
	var skeleton []byte
	for i, match := range tokenPattern.FindAllStringSubmatch(src, -1) {
		c.tokens = append(c.tokens, match[0])
		switch word, symbol := match[1], match[2]; {
		case word != "":
			skeleton = append(skeleton, 'x', ' ')
		case symbol != "":
			skeleton = append(skeleton, symbol[0], ' ')
		default:
			return nil, c.newUnexpectedTokenError(i)
		}
	}
	expr, err := parser.ParseExpr(string(skeleton))
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return nil, c.newUnexpectedTokenError(list[0].Pos.Offset / 2)
	}
	return expr, err
}

// tokenIndex converts a 1-based position in the skeleton built by parseExpression to an index in
// compiler.tokens.
func tokenIndex(pos token.Pos) int { return int(pos-1) / 2 }

func (c *compiler) tokenAt(pos token.Pos) string { return c.tokens[tokenIndex(pos)] }

func (c *compiler) newUnexpectedTokenError(i int) error {
	switch {
	case len(c.tokens) == 0:
		return errors.New("the formula is empty: " + syntaxHelp)
	case i >= len(c.tokens):
		return fmt.Errorf("the formula ends unexpectedly after %q: add the missing value or closing parenthesis", c.tokens[len(c.tokens)-1])
	case i == 0:
		return fmt.Errorf("unexpected %q at the start: %s", c.tokens[i], syntaxHelp)
	default:
		return fmt.Errorf("unexpected %q after %q: %s", c.tokens[i], c.tokens[i-1], syntaxHelp)
	}
}

func (c *compiler) compileExpression(expr ast.Expr) (*expressionNode, error) {
	switch e := expr.(type) {
	case *ast.Ident:
		return c.compileOperand(c.tokenAt(e.Pos()))
	case *ast.ParenExpr:
		return c.compileExpression(e.X)
	case *ast.BinaryExpr:
		return c.compileLeftAssociative(e.Op.String(), e.X, e.Y)
	case *ast.CallExpr:
		return c.compileCall(e)
	case *ast.UnaryExpr:
		if e.Op == token.SUB {
			x, err := c.compileExpression(e.X)
			if err != nil {
				return nil, err
			}
			return &expressionNode{unary: fraction.neg, left: x, fractional: x.fractional}, nil
		}
	}
	return nil, c.newUnexpectedTokenError(tokenIndex(expr.Pos()))
}

// compileLeftAssociative combines operands from left to right with operator.
func (c *compiler) compileLeftAssociative(operator string, operands ...ast.Expr) (*expressionNode, error) {
	left, err := c.compileExpression(operands[0])
	if err != nil {
		return nil, err
	}
	for _, operand := range operands[1:] {
		right, err := c.compileExpression(operand)
		if err != nil {
			return nil, err
		}
		fractional := operator == "/" || left.fractional || right.fractional
		left = &expressionNode{binary: operators[operator], left: left, right: right, fractional: fractional}
	}
	return left, nil
}

func (c *compiler) compileCall(e *ast.CallExpr) (*expressionNode, error) {
	if _, named := e.Fun.(*ast.Ident); !named {
		return nil, c.newUnexpectedTokenError(tokenIndex(e.Lparen))
	}
	if last := tokenIndex(e.Rparen); c.tokens[last-1] == "," {
		return nil, c.newUnexpectedTokenError(last)
	}
	switch name := c.tokenAt(e.Pos()); name {
	case "min", "max":
		if len(e.Args) < 2 {
			return nil, fmt.Errorf("%s takes two or more values, as in %[1]s(a, b)", name)
		}
		return c.compileLeftAssociative(name, e.Args...)
	case "round":
		if len(e.Args) != 1 {
			return nil, errors.New("round takes one value, as in round(a / b), and returns an integer: set decimals to keep more digits")
		}
		x, err := c.compileExpression(e.Args[0])
		if err != nil {
			return nil, err
		}
		return &expressionNode{unary: func(a fraction) fraction { return fraction{a.round(), one} }, left: x}, nil
	default:
		return nil, fmt.Errorf("%q is not a function: use min, max or round, or write * to multiply", name)
	}
}

func (c *compiler) compileOperand(word string) (*expressionNode, error) {
	if word[0] <= '9' { // a digit or a decimal point
		return compileLiteral(word)
	}
	var names []string
	for i, column := range c.columns {
		if column.Name == word {
			scale, err := scaleForDecimals(column.Decimals)
			if err != nil {
				return nil, fmt.Errorf("column %q: %w", word, err)
			}
			return &expressionNode{isColumn: true, column: i, value: fraction{den: scale}, fractional: column.Decimals > 0}, nil
		}
		names = append(names, column.Name)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("unknown column %q: add it to columns", word)
	}
	return nil, fmt.Errorf("unknown column %q: the columns are %s", word, strings.Join(names, ", "))
}

func compileLiteral(word string) (*expressionNode, error) {
	if !numberPattern.MatchString(word) {
		return nil, fmt.Errorf("%q is not a number: write a plain decimal such as 1000 or 0.25", word)
	}
	integerPart, decimals, _ := strings.Cut(word, ".")
	decimals = strings.TrimRight(decimals, "0")
	digits, _ := new(big.Int).SetString("0"+integerPart+decimals, 10) // the pattern admits only digits
	return &expressionNode{value: fraction{fromBig(digits), powerOfTen(len(decimals))}, fractional: decimals != ""}, nil
}
