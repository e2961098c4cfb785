package spec

import (
	"bytes"
	"strings"
)

// yamlCounter skims YAML for the marks that each stand for a value: "- ", ": " and the commas of
// flow collections. The YAML library builds a whole document before it can be measured, which
// for a file of nothing but tiny values takes seconds and gigabytes.
//
// It counts no more values than there are, and leaves every other problem to the parser.
type yamlCounter struct {
	text          []byte
	at, lineStart int
	values        int
	// owner is the column of the key or dash whose value comes next, and key that of what may be a key.
	owner, key int
}

// excessLine gives the line at which a text is sure to hold more values than the limit, or else 0.
func excessLine(text []byte, limit int) int {
	c := yamlCounter{text: text, owner: -1, key: -1}
	for c.at < len(text) && c.values <= limit {
		c.blockToken(limit)
	}
	if c.values <= limit {
		return 0
	}
	return bytes.Count(text[:c.at], []byte("\n")) + 1
}

func (c *yamlCounter) blockToken(limit int) {
	char, column := c.text[c.at], c.at-c.lineStart
	switch {
	case char == '\n':
		c.at++
		c.lineStart, c.key = c.at, -1
	case c.blankAt(c.at):
		c.at++
	case char == '#':
		c.skipTo("\n")
	case column == 0 && bytes.HasPrefix(c.text[c.at:], []byte("---")) && c.blankAt(c.at+3):
		c.at, c.owner = c.at+3, -1
	case (char == '-' || char == ':') && c.blankAt(c.at+1):
		if c.owner = column; char == ':' && c.key >= 0 {
			c.owner = c.key
		}
		c.at, c.key = c.at+1, -1
		c.values++
	default:
		if c.key < 0 {
			c.key = column
		}
		c.node(limit)
	}
}

func (c *yamlCounter) node(limit int) {
	switch c.text[c.at] {
	case '&', '!':
		c.skipTo(" \t\n")
	case '"', '\'':
		c.quoted()
	case '[', '{':
		c.flow(limit)
	default:
		c.scalar()
	}
}

// scalar skips a plain key, or over a plain or block value with all of its lines.
func (c *yamlCounter) scalar() {
	for ; c.at < len(c.text) && c.text[c.at] != '\n' && !c.atComment(); c.at++ {
		if c.text[c.at] == ':' && c.blankAt(c.at+1) {
			return
		}
	}
	for c.skipTo("\n"); c.at < len(c.text); c.skipTo("\n") {
		next := c.text[c.at+1:]
		indent := len(next) - len(bytes.TrimLeft(next, " "))
		if indent <= c.owner && !c.blankAt(c.at+1+indent) {
			return
		}
		c.at++
	}
}

// quoted takes a doubled single quote for two strings side by side.
func (c *yamlCounter) quoted() {
	quote := c.text[c.at]
	for c.at++; c.at < len(c.text) && c.text[c.at] != quote; c.at++ {
		if quote == '"' && c.text[c.at] == '\\' {
			c.at++
		}
	}
	c.at = min(c.at+1, len(c.text))
}

func (c *yamlCounter) flow(limit int) {
	// inPlain is set within a plain scalar, where a quote is a letter like any other.
	for depth, inPlain := 0, false; c.at < len(c.text) && c.values <= limit; {
		switch char := c.text[c.at]; {
		case c.atComment():
			c.skipTo("\n")
			continue
		case !inPlain && (char == '"' || char == '\''):
			c.quoted()
			continue
		case !inPlain && (char == '&' || char == '!'):
			c.skipTo(" \t\n,]}")
			continue
		case char == '[' || char == '{':
			depth, inPlain = depth+1, false
		case char == ']' || char == '}':
			depth, inPlain = depth-1, false
		case char == ',':
			c.values, inPlain = c.values+1, false
		case char == ':' || char == '?':
			inPlain = inPlain && !c.blankAt(c.at+1)
		case !c.blankAt(c.at):
			inPlain = true
		}
		if c.at++; depth == 0 {
			return
		}
	}
}

func (c *yamlCounter) atComment() bool {
	return c.text[c.at] == '#' && c.at > 0 && c.blankAt(c.at-1)
}

func (c *yamlCounter) blankAt(i int) bool {
	return i >= len(c.text) || c.text[i] == ' ' || c.text[i] == '\n' || c.text[i] == '\t' || c.text[i] == '\r'
}

func (c *yamlCounter) skipTo(chars string) {
	for c.at < len(c.text) && strings.IndexByte(chars, c.text[c.at]) < 0 {
		c.at++
	}
}
