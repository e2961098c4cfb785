package relay

import (
	"os"
	"time"

	"github.com/gofrs/flock"
)

// patience is how many checks in a row, a second apart, must find no relay. A Landfall that lives replaces its relay much sooner.
const patience = 10

// AwaitAbsence returns once no relay has served a socket for some time.
func AwaitAbsence(socket string) {
	for absent := 0; absent < patience; absent++ {
		time.Sleep(time.Second)
		lock := flock.New(socket+".lock", flock.SetFlag(os.O_RDONLY))
		if free, _ := lock.TryRLock(); !free {
			absent = -1
		}
		_ = lock.Close()
	}
}
