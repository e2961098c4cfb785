package expression

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Outcome is what a `depends` rule asks about a task.
type Outcome string

// The outcomes that may follow a task's name and a dot.
const (
	Succeeded    Outcome = "Succeeded"
	Failed       Outcome = "Failed"
	Errored      Outcome = "Errored"
	Skipped      Outcome = "Skipped"
	Omitted      Outcome = "Omitted"
	Daemoned     Outcome = "Daemoned"
	AnySucceeded Outcome = "AnySucceeded"
	AllFailed    Outcome = "AllFailed"
	// Passed is what a bare name asks: the task succeeded, was skipped, or is a running daemon.
	Passed Outcome = ""
)

var outcomes = []Outcome{Succeeded, Failed, Errored, Skipped, Omitted, Daemoned, AnySucceeded, AllFailed}

const maxDependsNesting = 100

// Depends is a parsed `depends` rule.
type Depends struct {
	// Tasks are those that the rule names, each once, in order of appearance.
	Tasks []string
	// Terms are the questions that it asks, in order of appearance.
	Terms []Term

	holds rule
}

// Term is one question in a rule.
type Term struct {
	Task    string
	Outcome Outcome
}

type rule func(answer func(Term) bool) bool

// Holds decides the rule, given the answer to each of its terms.
func (d *Depends) Holds(answer func(Term) bool) bool { return d.holds(answer) }

var dependsToken = regexp.MustCompile(`&&|\|\||[\w.-]+|\S`)

// ParseDepends reads terms joined by &&, || and !, with parentheses.
func ParseDepends(source string) (*Depends, error) {
	p := &dependsParser{tokens: dependsToken.FindAllString(source, -1)}
	holds := p.anyOf()
	if len(p.tokens) > 0 {
		p.fail("&& or ||")
	}
	if p.err != nil {
		return nil, fmt.Errorf("cannot read %.200q: %w", source, p.err)
	}
	depends := &Depends{Terms: p.terms, holds: holds}
	named := map[string]bool{}
	for _, term := range p.terms {
		if !named[term.Task] {
			named[term.Task] = true
			depends.Tasks = append(depends.Tasks, term.Task)
		}
	}
	return depends, nil
}

// dependsParser descends recursively. Its first error drops the remaining tokens, which unwinds it.
type dependsParser struct {
	tokens []string
	terms  []Term
	depth  int
	err    error
}

func (p *dependsParser) anyOf() rule {
	rules := p.series("||", p.allOf)
	return func(answer func(Term) bool) bool {
		return slices.ContainsFunc(rules, func(r rule) bool { return r(answer) })
	}
}

func (p *dependsParser) allOf() rule {
	rules := p.series("&&", p.operand)
	return func(answer func(Term) bool) bool {
		return !slices.ContainsFunc(rules, func(r rule) bool { return !r(answer) })
	}
}

func (p *dependsParser) series(operator string, element func() rule) []rule {
	rules := []rule{element()}
	for p.accept(operator) {
		rules = append(rules, element())
	}
	return rules
}

func (p *dependsParser) operand() rule {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > maxDependsNesting:
		p.fail("less nesting")
		return nil
	case p.accept("!"):
		inner := p.operand()
		return func(answer func(Term) bool) bool { return !inner(answer) }
	case p.accept("("):
		inner := p.anyOf()
		if !p.accept(")") {
			p.fail(")")
		}
		return inner
	}
	return p.term()
}

var dependsTerm = regexp.MustCompile(`^\w[\w-]*(\.\w+)?$`)

func (p *dependsParser) term() rule {
	if len(p.tokens) == 0 || !dependsTerm.MatchString(p.tokens[0]) {
		p.fail("a task's name")
		return nil
	}
	task, outcome, qualified := strings.Cut(p.tokens[0], ".")
	term := Term{task, Outcome(outcome)}
	if qualified && !slices.Contains(outcomes, term.Outcome) {
		p.fail(fmt.Sprintf("one of %v after the dot", outcomes))
		return nil
	}
	p.tokens = p.tokens[1:]
	p.terms = append(p.terms, term)
	return func(answer func(Term) bool) bool { return answer(term) }
}

func (p *dependsParser) accept(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *dependsParser) fail(want string) {
	if p.err == nil {
		found := "the end"
		if len(p.tokens) > 0 {
			found = fmt.Sprintf("%q", p.tokens[0])
		}
		p.err = fmt.Errorf("want %s, but found %s", want, found)
	}
	p.tokens = nil
}
