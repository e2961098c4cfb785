package archive

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Config is the part of Argo's `persistence` that is about the archive.
type Config struct {
	// Archive archives an ended workflow when it is deleted, or when `ttlStrategy`, `retentionPolicy` or a history limit removes it.
	Archive bool `json:"archive,omitempty"`
	// ArchiveTTL is how long an archived workflow is kept after it has ended, such as `180d`. By default there is no limit.
	ArchiveTTL Duration `json:"archiveTTL,omitempty"`
	// ArchiveLabelSelector selects the workflows to archive, with `matchLabels` and `matchExpressions`. By default it selects all.
	ArchiveLabelSelector *metav1.LabelSelector `json:"archiveLabelSelector,omitempty"`
}

// Duration is written as a Go duration, or as a number of days such as "180d".
type Duration time.Duration

const day = 24 * time.Hour

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(document []byte) error {
	var text string
	if json.Unmarshal(document, &text) == nil {
		if parsed, ok := parseDuration(text); ok {
			*d = Duration(parsed)
			return nil
		}
	}
	return fmt.Errorf(`archiveTTL: %.40s is not a length of time such as "180d" or "12h"`, document)
}

func parseDuration(text string) (_ time.Duration, ok bool) {
	if text == "" {
		return 0, true
	}
	if digits, inDays := strings.CutSuffix(text, "d"); inDays {
		days, err := strconv.ParseInt(digits, 10, 64)
		return time.Duration(min(days, math.MaxInt64/int64(day))) * day, err == nil && days >= 0
	}
	parsed, err := time.ParseDuration(text)
	return parsed, err == nil && parsed >= 0
}
