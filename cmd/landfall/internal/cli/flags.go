package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// Choice is a flag that takes one of a few words.
type Choice struct {
	Value   *string
	Allowed []string
}

func (c Choice) String() string { return *c.Value }
func (c Choice) Type() string   { return strings.Join(c.Allowed, "|") }

func (c Choice) Set(word string) error {
	if !slices.Contains(c.Allowed, word) {
		return fmt.Errorf("want one of %s", strings.Join(c.Allowed, ", "))
	}
	*c.Value = word
	return nil
}

// Age is a flag that takes a duration, days allowed, and stands for the time that long ago.
type Age struct {
	text string
	// Time is nil if the flag was not given.
	Time *timestamppb.Timestamp
}

func (a *Age) String() string { return a.text }
func (a *Age) Type() string   { return "AGE" }

func (a *Age) Set(text string) error {
	duration, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		if days, err = strconv.ParseUint(number, 10, 64); days > uint64(math.MaxInt64/(24*time.Hour)) {
			return errors.New("too long ago")
		}
		duration = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || duration < 0 {
		return errors.New("want an age such as 90s, 10m, 3h or 7d")
	}
	a.text, a.Time = text, timestamppb.New(time.Now().Add(-duration))
	return nil
}
