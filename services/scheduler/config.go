package scheduler

const defaultLedgerSize = 10_000

// Config is the scheduler's part of the config file.
type Config struct {
	// LedgerSize is how many slots of each cron workflow are kept: 10,000 by default. See docs/write/cron.md#pruning.
	LedgerSize int `json:"cronLedgerSize"`
}
