package meta

import "github.com/lakegate/lakegate/catalog"

const counterKind = "counter"

// Counter says how far the gateways have reserved a sequence's values. Its zero value is that of a sequence that none has used.
// The position of a Kafka partition is kept as a counter too.
type Counter struct {
	// Name is the sequence's catalog.Sequence.Counter.
	Name string `json:"name"`
	catalog.Progress
	// Resets counts the calls of setval, each of which voids what was reserved before.
	Resets int64 `json:"resets,omitempty"`
	// Token tells one reservation from another.
	Token string `json:"token"`
}

// CounterChange holds only if the counter is still as Before has it.
type CounterChange struct {
	Sequence      catalog.OID
	Before, After Counter
}

// Counter finds a counter by its name.
func (s *Snapshot) Counter(name string) Counter { return s.counters[name] }
