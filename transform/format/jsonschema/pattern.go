package jsonschema

import (
	"regexp"
	"time"

	"github.com/dlclark/regexp2"
	lib "github.com/santhosh-tekuri/jsonschema/v6"
)

// patternTimeout bounds one match of a pattern that needs backtracking.
const patternTimeout = 5 * time.Second

// pattern is a schema's regular expression. Most run on Go's engine, in linear time.
// Those that it cannot express, such as a lookahead, run on one that backtracks.
type pattern struct {
	source       string
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
}

func compilePattern(source string) (lib.Regexp, error) {
	if linear, err := regexp.Compile(source); err == nil {
		return &pattern{source: source, linear: linear}, nil
	}
	backtracking, err := regexp2.Compile(source, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	backtracking.MatchTimeout = patternTimeout
	return &pattern{source: source, backtracking: backtracking}, nil
}

// match fails only by running out of time.
func (p *pattern) match(text []byte) (bool, error) {
	if p.linear != nil {
		return p.linear.Match(text), nil
	}
	return p.backtracking.MatchString(string(text))
}

func (p *pattern) MatchString(text string) bool {
	matched, err := p.match([]byte(text))
	return matched && err == nil
}

func (p *pattern) String() string { return p.source }
