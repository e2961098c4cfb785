package scheduler

const defaultLedgerSize = 10_000

// Config is the scheduler's part of the config file.
type Config struct {
	// LedgerSize is how many past slots of each cron workflow are kept. The default is 10,000. See docs/write/cron.md#pruning.
	LedgerSize int `json:"cronLedgerSize"`
}
