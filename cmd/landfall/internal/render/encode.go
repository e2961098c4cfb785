package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// rawControls are the control characters that JSON lets through as they are.
var rawControls = regexp.MustCompile(`[\x{7f}-\x{9f}]`)

// JSON writes a document, indented.
func JSON(out io.Writer, document any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return fmt.Errorf("encode as JSON: %w", err)
	}
	_, err := out.Write(rawControls.ReplaceAllFunc(text.Bytes(), func(control []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, bytes.Runes(control)[0])
	}))
	return err
}

// YAML writes a document with its fields in their order and its numbers as typed, neither of which
// survives a conversion through Go's maps and floats.
func YAML(out io.Writer, document any) error {
	text, err := json.Marshal(document)
	if err != nil {
		return fmt.Errorf("encode as JSON: %w", err)
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	node, err := yamlNode(tokens)
	if err != nil {
		return fmt.Errorf("convert to YAML: %w", err)
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(node); err != nil {
		return fmt.Errorf("write YAML: %w", err)
	}
	return encoder.Close()
}

func yamlNode(tokens *json.Decoder) (*yaml.Node, error) {
	token, err := tokens.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Delim:
		return yamlCollection(tokens, token)
	case string:
		return yamlString(token), nil
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, nil
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
	}
}

func yamlCollection(tokens *json.Decoder, opening json.Delim) (*yaml.Node, error) {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	if opening == '{' {
		node.Kind = yaml.MappingNode
	}
	for tokens.More() {
		child, err := yamlNode(tokens)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err := tokens.Token()
	return node, err
}

// needsQuotes matches what YAML 1.1, which Kubernetes reads, takes for a boolean, a base-60 number
// or a merge, and text with leading space, which a block does not always keep.
var needsQuotes = regexp.MustCompile(`^(?:(?i:y|n|yes|no|on|off|[-+]?[0-9][0-9_]*(:[0-9_.]+)+|<<|=)$|\s)`)

func yamlString(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if needsQuotes.MatchString(text) || strings.ContainsAny(text, "\u0085\u2028\u2029") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
