//go:build faults

package fault

import (
	"crypto/sha256"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
)

var (
	probabilities = parse(os.Getenv(Variable))

	mu    sync.Mutex
	draws = rand.New(rand.NewChaCha8(sha256.Sum256([]byte(os.Getenv(SeedVariable)))))
)

// Hit reports whether to misbehave at a point. It logs each fault, so that a test can count them.
func Hit(point Point) bool {
	probability := probabilities[point]
	if probability >= 1 {
		return true
	}
	mu.Lock()
	hit := draws.Float64() < probability
	mu.Unlock()
	if hit {
		slog.Info("injected a fault", "point", point)
	}
	return hit
}

func parse(settings string) map[Point]float64 {
	parsed := map[Point]float64{}
	for setting := range strings.FieldsFuncSeq(settings, func(r rune) bool { return r == ',' }) {
		point, number, _ := strings.Cut(setting, "=")
		probability, err := strconv.ParseFloat(number, 64)
		if err != nil {
			panic(fmt.Sprintf("%s: %q is not of the form POINT=PROBABILITY", Variable, setting))
		}
		parsed[Point(point)] = probability
	}
	return parsed
}
