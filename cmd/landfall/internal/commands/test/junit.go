package test

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// These types are JUnit's XML, as Jenkins, GitLab and GitHub's actions read it. Package xml replaces what XML cannot hold.

type totals struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.3f", time.Duration(s).Seconds()), nil
}

// suite is one file.
type suite struct {
	Name string `xml:"name,attr"`
	totals
	Cases []testCase `xml:"testcase"`
}

type testCase struct {
	Name      string  `xml:"name,attr"`
	ClassName string  `xml:"classname,attr"`
	File      string  `xml:"file,attr"`
	Line      int     `xml:"line,attr,omitempty"`
	Time      seconds `xml:"time,attr"`
	Failure   *fault  `xml:"failure"`
	// Error is for a test that could not start.
	Error *fault `xml:"error"`
}

type fault struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func newFault(text string) *fault {
	first, _, _ := strings.Cut(text, "\n")
	return &fault{first, text}
}

func (t *totals) count(c testCase) {
	t.Tests, t.Time = t.Tests+1, t.Time+c.Time
	if c.Failure != nil {
		t.Failures++
	} else if c.Error != nil {
		t.Errors++
	}
}

func (s *suite) add(c testCase, took time.Duration) {
	c.ClassName, c.File, c.Time = s.Name, s.Name, seconds(took)
	s.Cases = append(s.Cases, c)
	s.count(c)
}

func (r *report) writeJUnit(path string) error {
	all := struct {
		XMLName xml.Name `xml:"testsuites"`
		totals
		Suites []suite `xml:"testsuite"`
	}{Suites: r.suites}
	for _, s := range r.suites {
		for _, c := range s.Cases {
			all.count(c)
		}
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(xml.Header+string(text)+"\n"), 0o644)
}
