// Package bench_test measures Landfall: against bare pods and Argo on the test cluster, and by itself
// on a simulated one. docs/reference/performance.md has the figures. Each is the median over -benchtime's rounds.
package bench_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/landfall-workflows/landfall/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// samples holds each round's figures, by unit.
type samples map[string][]float64

func (s samples) add(unit string, value float64) { s[unit] = append(s[unit], value) }

func (s samples) time(unit string, work func()) {
	began := time.Now()
	work()
	s.add(unit, time.Since(began).Seconds())
}

func (s samples) median(unit string) float64 { return percentile(s[unit], 50) }

// ratio adds the quotient of two medians, unless one of them was not measured.
func (s samples) ratio(unit, over, under string) {
	if len(s[over]) > 0 && len(s[under]) > 0 {
		s.add(unit, s.median(over)/s.median(under))
	}
}

func (s samples) report(b *testing.B) {
	b.ReportMetric(0, "ns/op") // A round also sets up, and measures several things.
	for unit := range s {
		b.ReportMetric(s.median(unit), unit)
	}
}

func percentile[T time.Duration | float64](values []T, percent int) T {
	return slices.Sorted(slices.Values(values))[len(values)*percent/100]
}

func read(b *testing.B, file string) string {
	text, err := os.ReadFile(file)
	harness.Check(b, err)
	return string(text)
}
