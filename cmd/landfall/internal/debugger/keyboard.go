package debugger

import (
	"io"
	"sync"
)

// Keyboard lets a shell take standard input from another reader for a while. A read cannot be cancelled, so
// one that is under way serves whoever has the keyboard when it returns. Nothing is read until it is wanted.
type Keyboard struct {
	source io.Reader

	mu      sync.Mutex
	changed sync.Cond
	// holder is 0 unless the keyboard is lent, and loans counts how often it has been.
	holder, loans int
	reading       bool
	data          []byte
	err           error
}

// NewKeyboard takes over the reading of source.
func NewKeyboard(source io.Reader) *Keyboard {
	k := &Keyboard{source: source}
	k.changed.L = &k.mu
	return k
}

// Read waits while the keyboard is lent.
func (k *Keyboard) Read(p []byte) (int, error) { return loan{k, 0}.Read(p) }

// loan is one holder's use of the keyboard.
type loan struct {
	*Keyboard
	number int
}

func (k *Keyboard) lend() loan {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.loans++
	k.holder = k.loans
	return loan{k, k.holder}
}

// Close gives the keyboard back, and ends the loan's reads.
func (l loan) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holder = 0
	l.changed.Broadcast()
}

func (l loan) Read(p []byte) (count int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for ; ; l.changed.Wait() {
		switch {
		case l.holder != l.number && l.number != 0:
			return 0, io.ErrClosedPipe
		case l.holder != l.number:
		case len(l.data) > 0:
			count = copy(p, l.data)
			l.data = l.data[count:]
			return count, nil
		case l.err != nil:
			err, l.err = l.err, nil // A terminal goes on after an end of file.
			return 0, err
		case !l.reading:
			l.reading = true
			go l.fill()
		}
	}
}

func (k *Keyboard) fill() {
	buffer := make([]byte, chunkSize)
	count, err := k.source.Read(buffer)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.data, k.err, k.reading = buffer[:count], err, false
	k.changed.Broadcast()
}
